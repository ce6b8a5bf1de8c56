"""The process table, without `ps`."""

from __future__ import annotations

import os
import sys

from . import child, procfs
from .errors import RelayError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import TypedDict

    from .protocol import ProcessTable, RawProcess, SweepResultItem

    class Details(TypedDict):
        """The part of a RawProcess that only the process's owner may read."""

        exe: str
        cwd: str
        libpython: str
        env: dict[str, str]
        files: list[str]
        sockets: list[int]


RELAY_MARK = "podbreak-relay"
PATCH_THREAD = "podbreak-patch"


class _Process:
    """What anyone may read of a process. `argv` is filled in only for those that are listed."""

    def __init__(self, pid: int, name: str, state: str, ppid: int, started: int) -> None:
        self.pid, self.name, self.state, self.ppid, self.started = pid, name, state, ppid, started
        self.argv: list[str] = []

    def is_relay(self) -> bool:
        return len(self.argv) > 2 and self.argv[-2] == "-c" and RELAY_MARK in self.argv[-1]


def process_table(root_pid: int | None) -> ProcessTable:
    return {
        "processes": [_describe(process) for process in _without_relays(root_pid)],
        "relay": {
            "exe": procfs.link("/proc/self/exe"),
            "version": sys.version.split()[0],
            "uid": os.geteuid(),
            "cwd": procfs.link("/proc/self/cwd"),
        },
    }


def fingerprint(root_pid: int | None) -> str:
    """Cheap to ask for, and changes whenever a process starts, ends or runs another program."""
    return str(hash(tuple((each.pid, each.started, *each.argv) for each in _without_relays(root_pid))))


def patched(pids: list[int]) -> list[int]:
    """Those in which a patch is live. Its agent keeps a thread of that name, which anyone may read."""

    def names(pid: int) -> list[str]:
        return [procfs.read(f"/proc/{pid}/task/{task}/comm").strip() for task in procfs.names(f"/proc/{pid}/task")]

    return [pid for pid in pids if PATCH_THREAD in names(pid)]


def sweep() -> list[SweepResultItem]:
    """Lists the other relays. One that is stopped by a signal cannot notice that its host has gone, so it is killed."""
    others = [each for each in _with_relays(None) if each.is_relay() and each.pid != os.getpid()]
    for each in others:
        if each.state == "T":
            os.kill(each.pid, child.SIGKILL)
    return [{"pid": each.pid, "ended": each.state == "T"} for each in others]


def _without_relays(root_pid: int | None) -> list[_Process]:
    return [each for each in _with_relays(root_pid) if not each.is_relay()]


def _with_relays(root_pid: int | None) -> list[_Process]:
    """`root_pid` and its descendants, or else this container's processes."""
    table = [each for name in procfs.names("/proc") if name.isdigit() and (each := _read_stat(int(name)))]
    table = _own_container(table) if root_pid is None else _tree(table, root_pid)
    for each in table:
        each.argv = procfs.read(f"/proc/{each.pid}/cmdline").rstrip("\0").split("\0")
    return table


def _own_container(table: list[_Process]) -> list[_Process]:
    """Keeps the processes that have this root file system. A PID namespace may be shared with other containers."""

    def root_mount(pid: object) -> str | None:
        rows = map(str.split, procfs.read(f"/proc/{pid}/mountinfo").splitlines())
        return next((row[2] + row[3] for row in rows if row[4] == "/"), None)  # its device and folder

    own = root_mount("self")
    return [each for each in table if root_mount(each.pid) in (own, None)]


def _read_stat(pid: int) -> _Process | None:
    before, _, after = procfs.read(f"/proc/{pid}/stat").rpartition(")")  # the name may hold anything
    fields = after.split()
    if not fields or fields[0] in "ZX":
        return None
    return _Process(pid, name=before.partition("(")[2], state=fields[0], ppid=int(fields[1]), started=int(fields[19]))


def _tree(table: list[_Process], root_pid: int) -> list[_Process]:
    tree = [each for each in table if each.pid == root_pid]
    for parent in tree:
        tree.extend(each for each in table if each.ppid == parent.pid)
    return tree


def _describe(process: _Process) -> RawProcess:
    owner = procfs.owner(process.pid)
    details, status = _details_as_owner(process.pid, owner), procfs.status(process.pid)
    return {
        "pid": process.pid,
        "ppid": process.ppid,
        "uid": owner[0] if owner else -1,
        "started": process.started,
        "name": process.name,
        "argv": process.argv,
        # Anyone may read these two, and they tell apart forks that have the same command line.
        "catches": _signals_in(status.get("SigCgt", "0")),
        "ignores": _signals_in(status.get("SigIgn", "0")),
        **details,
    }


def _details_as_owner(pid: int, owner: tuple[int, int] | None) -> Details:
    """Root without SYS_PTRACE may not look into another user's process, but may become that user."""
    details = _details(pid)
    try:
        dumpable = os.stat(f"/proc/{pid}/environ").st_uid != 0
        if not details["exe"] and dumpable and owner and child.can_become(owner):
            details = child.run(lambda: _details(pid), owner)
    except (OSError, RelayError):
        pass  # the details stay empty
    return details


def _signals_in(hex_mask: str) -> list[int]:
    mask = int(hex_mask, 16)
    return [number for number in range(1, 32) if mask >> (number - 1) & 1]


def _details(pid: int) -> Details:
    environment = (entry.partition("=") for entry in procfs.read(f"/proc/{pid}/environ").split("\0"))
    maps = procfs.read(f"/proc/{pid}/maps")
    library = maps.find("/libpython3")
    descriptors = procfs.descriptors(pid)
    return {
        "exe": procfs.link(f"/proc/{pid}/exe").removesuffix(" (deleted)"),
        "cwd": procfs.link(f"/proc/{pid}/cwd"),
        "libpython": maps[library + 1 : maps.index("\n", library)] if library >= 0 else "",
        "env": {name: value for name, equals, value in environment if equals},
        "files": [target for target in descriptors if target.startswith("/")][:256],
        "sockets": [int(target[8:-1]) for target in descriptors if target.startswith("socket:[")][:256],
    }
