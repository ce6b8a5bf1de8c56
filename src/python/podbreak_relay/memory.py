"""Keeps podbreak from pushing a container over its memory limit. docs/support.md has the measurements."""

from __future__ import annotations

import _thread
import time

from . import cgroups, procfs
from .failure import Failure

MIB = 1 << 20
WORKER_BYTES = 20 * MIB  # the agent and debugpy, with a margin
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
        free = cgroups.free_bytes(pid)
        if free is None:
            return
        now = time.monotonic()
        for other, (size, until) in list(_promises.items()):
            if now > until:
                del _promises[other]
            elif other != pid and (current := _size(other)):
                free -= max(size - current, 0)
        needed = WORKER_BYTES + SPARE_BYTES
        if free < needed:
            raise Failure(
                "LIMIT_EXCEEDED",
                f"The memory limit leaves {max(free, 0) // MIB} MiB, and entering process {pid} safely takes "
                f"{needed // MIB} MiB. Nothing in it was changed.",
                f"Raise the limit by {-((free - needed) // MIB)} MiB, and by {WORKER_BYTES // MIB} MiB for each "
                "further worker. `docker update --memory` needs no restart.",
                "memory",
            )
        if reserve:
            _promises[pid] = _size(pid) + WORKER_BYTES, now + LOADING_S


def _size(pid: int) -> int:
    return int(procfs.status(pid).get("RssAnon", "0").split()[0]) * 1024
