"""What a process's cgroups, of version 1 or 2, still have room for. None means that no limit can be seen."""

from __future__ import annotations

import os

from . import procfs


def free_bytes(pid: int, proc: str = "/proc") -> int | None:
    """File cache counts as free."""
    rooms = []
    for folder in _folders("memory", pid, proc):
        stat = {name: int(value) for name, value in map(str.split, procfs.read(f"{folder}/memory.stat").splitlines())}
        limit = procfs.read(f"{folder}/memory.max").strip() or str(stat.get("hierarchical_memory_limit"))
        used = procfs.read(f"{folder}/memory.current") or procfs.read(f"{folder}/memory.usage_in_bytes")
        if limit.isdigit() and used:
            # Not `file` or `cache`: they include tmpfs, which cannot be dropped.
            cache = sum(stat.get(f"total_{name}", stat.get(name, 0)) for name in ("active_file", "inactive_file"))
            rooms.append(int(limit) - int(used) + cache)
    return min(rooms, default=None)


def free_threads(pid: int) -> int | None:
    rooms = []
    for folder in _folders("pids", pid, "/proc"):
        limit, used = procfs.read(f"{folder}/pids.max").strip(), procfs.read(f"{folder}/pids.current")
        if limit.isdigit() and used:
            rooms.append(int(limit) - int(used))
    return min(rooms, default=None)


def _folders(controller: str, pid: int, proc: str) -> list[str]:
    """Of the process's cgroup, and of those of its ancestors that are mounted here."""
    paths = {}
    for row in procfs.read(f"{proc}/{pid}/cgroup").splitlines():
        _, controllers, path = row.split(":", 2)
        paths.update(dict.fromkeys(controllers.split(","), path))
    folders = []
    for fields in map(str.split, procfs.read(f"{proc}/self/mountinfo").splitlines()):
        root, mount, kind, options = fields[3], fields[4], fields[-3], fields[-1].split(",")
        own = paths.get("") if kind == "cgroup2" else paths.get(controller) if controller in options else None
        if own and ".." not in own.split("/") and os.path.commonpath([root, own]) == root:
            steps = own[len(root) :].strip("/").split("/")
            folders += [os.path.join(mount, *steps[:depth]) for depth in range(len(steps) + 1)]
    return folders
