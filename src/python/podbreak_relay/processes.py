"""The process table, without `ps`."""

from __future__ import annotations

import os
import sys

from . import child, procfs
from .failure import Failure

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

RELAY_MARK = "podbreak-relay"


def snapshot(root_pid: int | None) -> dict[str, object]:
    table = _table(root_pid)
    for row in table:
        row.update(_details_as_owner(row["pid"]))
    return {
        "processes": table,
        "relay": {
            "exe": procfs.link("/proc/self/exe"),
            "version": sys.version.split()[0],
            "uid": os.geteuid(),
            "cwd": procfs.link("/proc/self/cwd"),
        },
    }


def fingerprint(root_pid: int | None) -> str:
    """Cheap to ask for, and changes whenever a process starts, ends or runs another program."""
    return str(hash(tuple((row["pid"], row["started"], *row["argv"]) for row in _table(root_pid))))


def sweep() -> list[dict[str, object]]:
    """The other relays. A stopped one cannot watch its lease, and so is ended."""
    others = [row for row in _with_relays(None) if _is_relay(row["argv"]) and row["pid"] != os.getpid()]
    for row in others:
        if row["state"] == "T":
            os.kill(row["pid"], child.SIGKILL)
    return [{"pid": row["pid"], "ended": row["state"] == "T"} for row in others]


def _table(root_pid: int | None) -> list[dict[str, Any]]:
    return [row for row in _with_relays(root_pid) if not _is_relay(row["argv"])]


def _with_relays(root_pid: int | None) -> list[dict[str, Any]]:
    """`root_pid` and its descendants, or else this container's processes."""
    table = [row for name in procfs.names("/proc") if name.isdigit() and (row := _outline(int(name)))]
    table = _own_container(table) if root_pid is None else _family(table, root_pid)
    for row in table:
        row["argv"] = procfs.read(f"/proc/{row['pid']}/cmdline").rstrip("\0").split("\0")
    return table


def _own_container(table: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """A PID namespace may be shared with the host or with a pod's other containers, but a root file system is not."""

    def root_mount(pid: object) -> str | None:
        rows = map(str.split, procfs.read(f"/proc/{pid}/mountinfo").splitlines())
        return next((row[2] + row[3] for row in rows if row[4] == "/"), None)  # its device and folder

    own = root_mount("self")
    return [row for row in table if root_mount(row["pid"]) in (own, None)]


def _outline(pid: int) -> dict[str, Any] | None:
    before, _, after = procfs.read(f"/proc/{pid}/stat").rpartition(")")  # the name may hold anything
    fields = after.split()
    if not fields or fields[0] in "ZX":
        return None
    name = before.partition("(")[2]
    return {"pid": pid, "name": name, "state": fields[0], "ppid": int(fields[1]), "started": int(fields[19])}


def _family(table: list[dict[str, Any]], root_pid: int) -> list[dict[str, Any]]:
    family = [row for row in table if row["pid"] == root_pid]
    for parent in family:
        family.extend(row for row in table if row["ppid"] == parent["pid"])
    return family


def _is_relay(argv: list[str]) -> bool:
    return len(argv) > 2 and argv[-2] == "-c" and RELAY_MARK in argv[-1]


def _details_as_owner(pid: int) -> dict[str, Any]:
    """Root without SYS_PTRACE may not look into another user's process, but may become that user."""
    details, owner = _details(pid), procfs.owner(pid)
    try:
        dumpable = os.stat(f"/proc/{pid}/environ").st_uid != 0
        if not details["exe"] and dumpable and owner and child.can_become(owner):
            details = child.run(lambda: _details(pid), owner)
    except (OSError, Failure):
        pass  # what anyone can see will have to do
    return {**details, **_signals(pid), "uid": owner[0] if owner else -1}


def _signals(pid: int) -> dict[str, list[int]]:
    """Anyone may read these, and they tell apart forks that have one command line."""
    status = procfs.status(pid)
    masks = {"catches": int(status.get("SigCgt", "0"), 16), "ignores": int(status.get("SigIgn", "0"), 16)}
    return {name: [number for number in range(1, 32) if mask >> (number - 1) & 1] for name, mask in masks.items()}


def _details(pid: int) -> dict[str, Any]:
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
