"""The launch block: everything that the constant machine code needs to know, written on the borrowed stack."""

from __future__ import annotations

import struct

MAX_SOURCE = 8192

PYTHON_FUNCTIONS = (
    "Py_IsInitialized",
    "PyGILState_Ensure",
    "PyDict_New",
    "PyRun_StringFlags",
    "Py_DecRef",
    "PyErr_Clear",
    "PyGILState_Release",
)
LIBC_FUNCTIONS = (
    "__errno_location",
    "pthread_attr_init",
    "pthread_attr_setstacksize",
    "pthread_attr_setdetachstate",
    "pthread_create",
)
#: One 64-bit word each, in this order. The machine code refers to them by these names.
FIELDS = (
    *PYTHON_FUNCTIONS,
    *LIBC_FUNCTIONS,
    "block_size",
    "quiet_mask",  # the signals blocked while the thread is borrowed, and always on the new thread
    "own_mask",  # the signals that the borrowed thread had blocked
    "result_if_signalled",  # how the thread goes on if one of its signal handlers ran meanwhile
    "pc_if_signalled",
    "no_time",  # a struct timespec of zero, with the next word
    "no_time_nanoseconds",
    "thread_id",
)
ATTRIBUTES_SIZE = 64  # of pthread_attr_t, on the CPU and C library where it is largest
OFFSETS = {name: 8 * index for index, name in enumerate((*FIELDS, "thread_attributes"))}
OFFSETS["source"] = OFFSETS["thread_attributes"] + ATTRIBUTES_SIZE

#: The other names that the machine code uses, the same on every CPU.
CONSTANTS = {
    "EINTR": 4,
    "SIG_BLOCK": 0,
    "SIG_SETMASK": 2,
    "SIGSET_SIZE": 8,
    "PROT_READ_WRITE": 0x3,
    "MAP_PRIVATE_ANONYMOUS": 0x22,
    "PTHREAD_CREATE_DETACHED": 1,
    "THREAD_STACK_SIZE": 8 << 20,  # address space only; musl's default of 128 KiB is too little for Python
    "Py_file_input": 257,
}

FAULT_SIGNALS = (4, 5, 7, 8, 11, 31)  # ILL, TRAP, BUS, FPE, SEGV, SYS: fatal if raised while blocked
# The C library signals every thread with these, as in setuid(), and waits for each to answer.
GLIBC_SIGNALS, MUSL_SIGNALS = (32, 33), (32, 33, 34)


def quiet_mask(is_musl: bool) -> int:
    left_open = FAULT_SIGNALS + (MUSL_SIGNALS if is_musl else GLIBC_SIGNALS)
    return sum(1 << (number - 1) for number in range(1, 65) if number not in left_open)


def encode_source(source: str) -> bytes:
    text = source.encode()
    if len(text) > MAX_SOURCE or b"\0" in text:
        raise ValueError(f"the source must be at most {MAX_SOURCE} bytes, with no NUL")
    return text


def block_size(source: bytes) -> int:
    """With the source's closing NUL, and a multiple of 16 to keep the stack aligned."""
    return (OFFSETS["source"] + len(source) + 16) & ~15


def block(values: dict[str, int], source: bytes) -> bytes:
    size = block_size(source)
    known = {"block_size": size, "no_time": 0, "no_time_nanoseconds": 0, "thread_id": 0, **values}
    return (words(*(known[name] for name in FIELDS)) + bytes(ATTRIBUTES_SIZE) + source).ljust(size, b"\0")


def words(*values: int) -> bytes:
    return struct.pack(f"<{len(values)}Q", *(value % 2**64 for value in values))
