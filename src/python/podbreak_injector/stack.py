"""Whether a thread's stack has room for the injected code."""

from __future__ import annotations

import errno
import os

from . import procfs

#: The launch block (8.5 KiB) and the saved registers (11 KiB with AMX), then pthread_create, the dynamic linker's
#: resolver and a signal frame, of which the last two each save the registers again.
ROOM_NEEDED = 64 << 10
STACK_GUARD_GAP = 1 << 20  # the kernel grows a stack no closer than this to the mapping below
LARGEST_STACK = 1 << 30  # a guard is looked for no further than this
#: Each page that is really swapped out is brought back by the test for a guard, so only this many are tried.
MOST_TRIED = 256
PAGEMAP_ENTRY_SIZE = 8
#: For the last byte of an entry in /proc/PID/pagemap: 1 if its bit 62 says that the page is swapped out.
IS_SWAPPED = bytes(value >> 6 & 1 for value in range(256))


def has_room(pid: int, memory: procfs.Memory, sp: int) -> bool:
    """False too where the stack's end is unknown, as for a coroutine's or a signal stack taken from the heap."""
    mappings = procfs.mappings(pid)
    for below, mapping in zip(mappings, mappings[1:]):
        if mapping.start <= sp < mapping.end:
            if mapping.path == "[stack]":
                lowest = min(mapping.start, max(mapping.end - _stack_limit(pid), below.end + STACK_GUARD_GAP))
                return sp - lowest >= ROOM_NEEDED
            end = _marked_guard_end(pid, memory, max(mapping.start, sp - LARGEST_STACK), sp)
            if end is None and below.end == mapping.start and below.permissions == "---p":
                end = mapping.start
            return end is not None and sp - end >= ROOM_NEEDED
    return False


def _marked_guard_end(pid: int, memory: procfs.Memory, lowest: int, sp: int) -> int | None:
    """The end of the nearest page below `sp` that MADV_GUARD_INSTALL has marked, as glibc does from 2.42.

    Such a guard has no mapping of its own, so several stacks can share one. Linux 6.13 shows it only as a page that is
    swapped out and cannot be read.
    """
    size = os.sysconf("SC_PAGE_SIZE")
    first, count = lowest // size, sp // size - lowest // size
    try:
        with open(f"/proc/{pid}/pagemap", "rb", buffering=0) as pagemap:
            entries = os.pread(pagemap.fileno(), count * PAGEMAP_ENTRY_SIZE, first * PAGEMAP_ENTRY_SIZE)
    except OSError:
        return None  # a sandbox may have no such file
    swapped = entries[PAGEMAP_ENTRY_SIZE - 1 :: PAGEMAP_ENTRY_SIZE].translate(IS_SWAPPED)
    index = len(swapped)
    for _ in range(MOST_TRIED):
        index = swapped.rfind(1, 0, index)
        if index < 0:
            break
        try:
            memory.read((first + index) * size, 1)
        except OSError as error:
            if error.errno != errno.EIO:
                raise
            return (first + index + 1) * size
    return None


def _stack_limit(pid: int) -> int:
    soft = procfs.read(f"/proc/{pid}/limits").partition("Max stack size")[2].split()[0]
    return 1 << 64 if soft == "unlimited" else int(soft)
