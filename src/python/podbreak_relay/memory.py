"""Keeps podbreak from pushing a container over its memory limit. docs/support.md has the measurements."""

from __future__ import annotations

import _thread
import os
import time

from . import procfs
from .failure import Failure

MIB = 1 << 20
WORKER_BYTES = 16 * MIB  # the agent and debugpy, with a margin
SPARE_BYTES = 8 * MIB  # left for the service
LOADING_S = 30  # by then an agent has taken what it will

_lock = _thread.allocate_lock()
_promises: dict[int, tuple[int, float]] = {}  # by pid: the size that it may grow to, and until when


def volunteer() -> None:
    """If the kernel must kill one process here, let it be this one. Raising the score needs no privilege."""
    try:
        with open("/proc/self/oom_score_adj", "wb", buffering=0) as score:
            score.write(b"1000")
    except OSError:
        pass  # a sandbox may have no such file


def require_room(pid: int, reserve: bool) -> None:
    """Workers are entered side by side, so what the others have yet to take is not free."""
    with _lock:
        free = room(pid)
        if free is None:
            return
        now = time.monotonic()
        for other, (size, until) in list(_promises.items()):
            if now > until:
                del _promises[other]
            elif other != pid and (current := _size(other)):
                free -= max(size - current, 0)
        if free < WORKER_BYTES + SPARE_BYTES:
            needed = WORKER_BYTES + SPARE_BYTES
            raise Failure(
                "LIMIT_EXCEEDED",
                f"The memory limit leaves {max(free, 0) // MIB} MiB, and entering process {pid} safely takes "
                f"{needed // MIB} MiB. Nothing in it was changed.",
                f"Raise the limit by {-((free - needed) // MIB)} MiB, and by {WORKER_BYTES // MIB} MiB for each "
                "further worker. `docker update --memory` and a pod's resize need no restart.",
                "memory",
            )
        if reserve:
            _promises[pid] = _size(pid) + WORKER_BYTES, now + LOADING_S


def room(pid: int, proc: str = "/proc") -> int | None:
    """The bytes that a process can take before a cgroup's limit, counting file cache as free. None if it has none."""
    rooms = []
    for folder in _cgroups(pid, proc):
        stat = {name: int(value) for name, value in map(str.split, procfs.read(f"{folder}/memory.stat").splitlines())}
        limit = procfs.read(f"{folder}/memory.max").strip() or str(stat.get("hierarchical_memory_limit"))
        used = procfs.read(f"{folder}/memory.current") or procfs.read(f"{folder}/memory.usage_in_bytes")
        if limit.isdigit() and used:
            # Not `file` or `cache`: they include tmpfs, which cannot be dropped.
            cache = sum(stat.get(f"total_{name}", stat.get(name, 0)) for name in ("active_file", "inactive_file"))
            rooms.append(int(limit) - int(used) + cache)
    return min(rooms, default=None)


def _cgroups(pid: int, proc: str) -> list[str]:
    """The folders of the process's memory cgroup and of those ancestors that are mounted here, in v1 or v2."""
    paths = {}
    for row in procfs.read(f"{proc}/{pid}/cgroup").splitlines():
        _, controllers, path = row.split(":", 2)
        paths.update(dict.fromkeys(controllers.split(","), path))
    folders = []
    for fields in map(str.split, procfs.read(f"{proc}/self/mountinfo").splitlines()):
        root, mount, kind, options = fields[3], fields[4], fields[-3], fields[-1].split(",")
        own = paths.get("") if kind == "cgroup2" else paths.get("memory") if "memory" in options else None
        if own and ".." not in own.split("/") and os.path.commonpath([root, own]) == root:
            steps = own[len(root) :].strip("/").split("/")
            folders += [os.path.join(mount, *steps[:depth]) for depth in range(len(steps) + 1)]
    return folders


def _size(pid: int) -> int:
    return int(procfs.status(pid).get("RssAnon", "0").split()[0]) * 1024
