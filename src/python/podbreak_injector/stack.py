"""Whether a thread's stack has room for the injected code."""

from __future__ import annotations

from . import procfs

#: The launch block (8.5 KiB) and the saved registers (11 KiB with AMX), then pthread_create, the dynamic linker's
#: resolver and a signal frame, of which the last two each save the registers again.
ROOM_NEEDED = 64 << 10
STACK_GUARD_GAP = 1 << 20  # the kernel grows a stack no closer than this to the mapping below


def has_room(pid: int, sp: int) -> bool:
    """False too where the stack's end is unknown, as for a coroutine's or a signal stack taken from the heap."""
    mappings = procfs.mappings(pid)
    for below, mapping in zip(mappings, mappings[1:]):
        if mapping.start <= sp < mapping.end:
            if mapping.path == "[stack]":
                lowest = min(mapping.start, max(mapping.end - _stack_limit(pid), below.end + STACK_GUARD_GAP))
                return sp - lowest >= ROOM_NEEDED
            guarded = below.end == mapping.start and below.permissions == "---p"
            return guarded and sp - mapping.start >= ROOM_NEEDED
    return False


def _stack_limit(pid: int) -> int:
    soft = procfs.read(f"/proc/{pid}/limits").partition("Max stack size")[2].split()[0]
    return 1 << 64 if soft == "unlimited" else int(soft)
