"""Reading /proc, where any entry may vanish or be closed to us: both read as empty."""

from __future__ import annotations

import os


def read(path: str) -> str:
    try:
        with open(path, "rb") as file:
            return os.fsdecode(file.read())
    except OSError:
        return ""


def link(path: str) -> str:
    try:
        return os.readlink(path)
    except OSError:
        return ""


def names(path: str) -> list[str]:
    try:
        return os.listdir(path)
    except OSError:
        return []


def descriptors(pid: int) -> list[str]:
    """What each of a process's descriptors points to."""
    return [link(f"/proc/{pid}/fd/{number}") for number in names(f"/proc/{pid}/fd")]


def status(pid: int | str) -> dict[str, str]:
    return dict(row.split(":", 1) for row in read(f"/proc/{pid}/status").splitlines() if ":" in row)


def is_ending(pid: int) -> bool:
    """Whether it has gone, is a zombie, or is exiting: a process gives up its memory before it closes its files."""
    return "VmSize" not in status(pid)


def ancestors(pid: int) -> list[int]:
    """Its parent first."""
    parent = int(status(pid).get("PPid", "0"))
    return [parent, *ancestors(parent)] if parent else []


def owner(pid: int) -> tuple[int, int] | None:
    """The effective uid and gid."""
    rows = status(pid)
    return (int(rows["Uid"].split()[1]), int(rows["Gid"].split()[1])) if "Uid" in rows else None
