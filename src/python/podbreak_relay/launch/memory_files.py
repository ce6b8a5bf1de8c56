"""Files that exist only in memory, for as long as they are open."""

from __future__ import annotations

import os


def file_with(content: bytes) -> int:
    if hasattr(os, "memfd_create"):
        file = os.memfd_create("podbreak")
    else:  # a Python that was built for an old glibc, as conda's are
        path = f"/dev/shm/podbreak-{os.urandom(8).hex()}"
        file = os.open(path, os.O_RDWR | os.O_CREAT | os.O_EXCL, 0o600)
        os.unlink(path)
        os.fchmod(file, 0o644)  # only those who may read this process's descriptors can reach it now
    with open(file, "wb", closefd=False) as writer:
        writer.write(content)
    os.lseek(file, 0, os.SEEK_SET)
    return file


def path_of(file: int) -> str:
    """How other processes of the same user can open it."""
    return f"/proc/{os.getpid()}/fd/{file}"
