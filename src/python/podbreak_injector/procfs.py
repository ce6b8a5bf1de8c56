"""What /proc tells of a process. Nothing here stops or wakes it."""

from __future__ import annotations

import errno
import os


def read(path: str) -> str:
    with open(path, "rb") as file:
        return os.fsdecode(file.read())


def fields(path: str) -> dict[str, str]:
    """The `name: value` lines of a file such as `status` or `sched`."""
    rows = (line.partition(":") for line in read(path).split("\n"))
    return {name.strip(): value.strip() for name, _, value in rows}


def thread_ids(pid: int) -> list[int]:
    """The main thread first."""
    return sorted(map(int, os.listdir(f"/proc/{pid}/task")), key=lambda tid: (tid != pid, tid))


class Mapping:
    def __init__(self, line: str) -> None:
        span, self.permissions, offset, device, inode, *path = line.split(None, 5)
        self.start, self.end = (int(address, 16) for address in span.split("-"))
        self.offset = int(offset, 16)
        self.file = None if inode == "0" else (device, inode)
        self.path = path[0].removesuffix(" (deleted)") if path else ""


def mappings(pid: int | str) -> list[Mapping]:
    return [Mapping(line) for line in read(f"/proc/{pid}/maps").split("\n") if line]


class Memory:
    """An address space. It stays tied to the program it was opened on, so it fails after an exec or a reused pid."""

    def __init__(self, pid: int, writable: bool) -> None:
        self._descriptor = os.open(f"/proc/{pid}/mem", os.O_RDWR if writable else os.O_RDONLY)

    def read(self, address: int, size: int) -> bytes:
        data = os.pread(self._descriptor, size, address)
        self._expect(len(data), size)
        return data

    def read_int(self, address: int, size: int) -> int:
        return int.from_bytes(self.read(address, size), "little")

    def write(self, address: int, data: bytes) -> None:
        self._expect(os.pwrite(self._descriptor, data, address), len(data))

    def close(self) -> None:
        os.close(self._descriptor)

    @staticmethod
    def _expect(done: int, wanted: int) -> None:
        if done != wanted:
            code = errno.EIO if done else errno.ESRCH
            raise OSError(code, os.strerror(code))
