"""The ptrace requests that the injector makes, on one thread at a time."""

from __future__ import annotations

import ctypes
import os
import struct
import time

PTRACE_POKETEXT = 4
PTRACE_DETACH = 17
PTRACE_GETREGSET = 0x4204
PTRACE_SETREGSET = 0x4205
PTRACE_SEIZE = 0x4206
PTRACE_INTERRUPT = 0x4207
PTRACE_GETSIGMASK = 0x420A
PTRACE_SETSIGMASK = 0x420B
PTRACE_EVENT_STOP = 128
NT_PRSTATUS = 1
WAIT_FOR_THREADS = 0x40000000  # __WALL
SIGTRAP = 5
SIGSET_SIZE = 8
LARGEST_REGISTER_SET = 1 << 18  # only a buffer: the kernel says how much of it is filled

_ptrace = ctypes.CDLL(None, use_errno=True).ptrace
_ptrace.restype = ctypes.c_long
_ptrace.argtypes = [ctypes.c_int, ctypes.c_int, ctypes.c_void_p, ctypes.c_void_p]


def request(kind: int, tid: int, address: int = 0, data: int = 0) -> None:
    if _ptrace(kind, tid, address, data) == -1:
        code = ctypes.get_errno()
        raise OSError(code, os.strerror(code))


def own_refusal() -> int:
    """The errno of a request that names no process: ESRCH, unless ptrace itself is filtered or missing."""
    try:
        request(PTRACE_INTERRUPT, 0)
    except OSError as error:
        return error.errno or 0
    return 0


class Tracee:
    """A traced thread.

    If this process dies, the kernel resumes the thread and delivers any signal it was stopped for.
    """

    def __init__(self, tid: int) -> None:
        request(PTRACE_SEIZE, tid)
        self.tid = tid
        self._signal = 0
        #: Whether the whole process is stopped, as by SIGSTOP.
        self.job_stopped = False

    def stop(self, deadline: float) -> bool:
        """False if the thread stopped for a reason of its own, or ended."""
        request(PTRACE_INTERRUPT, self.tid)
        pause = 0.00002
        # WNOWAIT: collecting a stop makes the kernel forget its signal, which our death would then lose.
        while not (event := self._wait(os.WSTOPPED | os.WNOWAIT)):
            if time.monotonic() > deadline:
                raise TimeoutError
            time.sleep(pause)
            pause = min(pause * 1.5, 0.002)
        if event.si_code != os.CLD_TRAPPED:
            return False
        if event.si_status >> 8 != PTRACE_EVENT_STOP:
            self._signal = event.si_status
            return False
        self.job_stopped = event.si_status & 0xFF != SIGTRAP
        return not self.job_stopped

    def release(self) -> None:
        try:
            request(PTRACE_DETACH, self.tid, 0, self._signal)
        except ProcessLookupError:
            self._collect_exit()

    def read_registers(self, kind: int) -> bytes:
        buffer = ctypes.create_string_buffer(LARGEST_REGISTER_SET)
        return ctypes.string_at(buffer, self._transfer(PTRACE_GETREGSET, kind, buffer))

    def write_registers(self, kind: int, data: bytes) -> None:
        self._transfer(PTRACE_SETREGSET, kind, ctypes.create_string_buffer(data, len(data)))

    def signal_mask(self) -> int:
        mask = ctypes.c_uint64()
        request(PTRACE_GETSIGMASK, self.tid, SIGSET_SIZE, ctypes.addressof(mask))
        return mask.value

    def set_signal_mask(self, blocked: int) -> None:
        mask = ctypes.c_uint64(blocked)
        request(PTRACE_SETSIGMASK, self.tid, SIGSET_SIZE, ctypes.addressof(mask))

    def write_text(self, address: int, code: bytes) -> None:
        """Writes whole words in order. Unlike /proc/PID/mem, this reaches read-only pages on every kernel."""
        for index, (word,) in enumerate(struct.iter_unpack("<Q", code)):
            request(PTRACE_POKETEXT, self.tid, address + 8 * index, word)

    def _transfer(self, action: int, kind: int, buffer: ctypes.Array[ctypes.c_char]) -> int:
        vector = (ctypes.c_size_t * 2)(ctypes.addressof(buffer), len(buffer))
        request(action, self.tid, kind, ctypes.addressof(vector))
        return int(vector[1])

    def _wait(self, options: int) -> os.waitid_result | None:
        return os.waitid(os.P_PID, self.tid, options | os.WEXITED | os.WNOHANG | WAIT_FOR_THREADS)

    def _collect_exit(self) -> None:
        """A traced thread's parent learns of its death only once the tracer has collected it, or has exited."""
        for _ in range(100):
            try:
                if self._wait(0):
                    return
            except ChildProcessError:
                return
            time.sleep(0.001)
