"""What a process's cgroups, of version 1 or 2, still have room for. None means that their files cannot be read.

The bootstrap runs this file alone, before the relay is loaded, so it imports nothing: not even `os`, which a slim
image of Python 3.10 would have to compile.
"""

from __future__ import annotations

UNLIMITED = 1 << 62  # version 1 states no limit as a number above this


def free_bytes(pid: int | str, proc: str = "/proc") -> int | None:
    """The memory that is left under the tightest limit. File cache counts as free."""
    rooms = [UNLIMITED]
    folders = _folders("memory", pid, proc)
    for folder in folders:
        rows = map(str.split, _read(f"{folder}/memory.stat").splitlines())
        stat = {row[0]: int(row[1]) for row in rows if len(row) == 2 and row[1].isdigit()}
        own = _read(f"{folder}/memory.max") or _read(f"{folder}/memory.limit_in_bytes")
        limit = str(stat.get("hierarchical_memory_limit", own))
        used = _read(f"{folder}/memory.current") or _read(f"{folder}/memory.usage_in_bytes")
        if limit.isdigit() and int(limit) < UNLIMITED:
            if not used.isdigit():
                return None
            # Not `file` or `cache`: they include tmpfs, which cannot be dropped.
            cache = sum(stat.get(f"total_{name}", stat.get(name, 0)) for name in ("active_file", "inactive_file"))
            rooms.append(int(limit) - int(used) + cache)
        elif not limit and folder == folders[-1] and not _lacks_controller(folder, "memory.max"):
            return None
    return min(rooms) if folders else None


def free_threads(pid: int | str, proc: str = "/proc") -> int | None:
    rooms = [UNLIMITED]
    folders = _folders("pids", pid, proc)
    for folder in folders:
        limit, used = _read(f"{folder}/pids.max"), _read(f"{folder}/pids.current")
        if limit.isdigit():
            if not used.isdigit():
                return None
            rooms.append(int(limit) - int(used))
        elif not limit and folder == folders[-1] and not _lacks_controller(folder, "pids.max"):
            return None
    return min(rooms) if folders else None


def report() -> str:
    """The line that `src/link/headroom.ts` reads: the bytes and threads that were free before this process started."""

    def figure(free: int | None, own: int) -> str:
        return "unknown" if free is None else "unlimited" if free == UNLIMITED else str(free + own)

    size = _read("/proc/self/status").partition("RssAnon:")[2].split()
    memory = figure(free_bytes("self"), int(size[0]) * 1024 if size else 0)
    return f"podbreak-room {memory} {figure(free_threads('self'), 1)}"


def is_enough(room: str, enough: str) -> bool:
    """`enough` has a line for each figure of the `report`: the least number, and then the words that will do."""
    return all(
        int(figure) >= int(least) if figure.lstrip("-").isdigit() else figure in words
        for figure, (least, *words) in zip(room.split()[1:], map(str.split, enough.splitlines()))
    )


def offer_to_oom_killer(proc: str = "/proc") -> None:
    """Makes this process the OOM killer's first choice, if it would be killed alone. This needs no privilege."""
    if not _is_killed_alone(proc):
        return
    try:
        with open(f"{proc}/self/oom_score_adj", "wb", buffering=0) as score:
            score.write(b"1000")
    except OSError:
        pass  # a sandbox may have no such file


def _is_killed_alone(proc: str) -> bool:
    """Whether the OOM killer would kill only this process. With `memory.oom.group` it kills the whole cgroup.

    Kubernetes sets that, and only version 2 has it. The kernel looks for the setting from the victim up to the cgroup
    that ran out. Cgroups above a container's are hidden from it, so the setting can be ruled out only up to a visible
    limit.
    """
    if "memory" in _memberships("self", proc):
        return True
    folders = _folders("memory", "self", proc)
    settings = {_read(f"{folder}/memory.oom.group") for folder in folders}
    limited = [folder for folder in folders if _read(f"{folder}/memory.max").isdigit()]
    return "1" not in settings and bool(limited) and all(_read(f"{each}/memory.oom.group") == "0" for each in limited)


def _memberships(pid: int | str, proc: str) -> dict[str, str]:
    """The process's cgroup for each controller of version 1. That of version 2 has the empty name."""
    rows = [row.split(":", 2) for row in _read(f"{proc}/{pid}/cgroup").splitlines()]
    return {name: row[2] for row in rows if len(row) == 3 for name in row[1].split(",")}


def _folders(controller: str, pid: int | str, proc: str) -> list[str]:
    """The folders of the process's cgroup and of its ancestors that are mounted here, outermost first."""
    paths = _memberships(pid, proc)
    is_v1 = controller in paths
    own = paths.get(controller if is_v1 else "")
    if not own or ".." in own.split("/"):
        return []
    folders = []
    for fields in map(str.split, _read(f"{proc}/self/mountinfo").splitlines()):
        root, mount, kind, options = fields[3].rstrip("/"), fields[4], fields[-3], fields[-1].split(",")
        fits = kind == "cgroup" and controller in options if is_v1 else kind == "cgroup2"
        if fits and f"{own}/".startswith(f"{root}/"):
            steps = [*filter(None, own[len(root) :].split("/"))]
            folders += ["/".join([mount, *steps[:depth]]) for depth in range(len(steps) + 1)]
    return folders


def _lacks_controller(folder: str, limit_file: str) -> bool:
    """Whether the cgroup is readable but has no such limit file, as a root cgroup. A masked folder does not count."""
    try:
        open(f"{folder}/{limit_file}", "rb").close()
    except OSError as error:
        return isinstance(error, FileNotFoundError) and bool(_read(f"{folder}/cgroup.procs"))
    return False


def _read(path: str) -> str:
    try:
        with open(path, "rb") as file:
            return file.read().decode(errors="surrogateescape").strip()
    except OSError:
        return ""
