"""py-spy as a child of the relay. It has hard limits, and never outlives the relay."""

from __future__ import annotations

import _thread
import ctypes
import errno
import os

from .. import child, link
from ..errors import RelayError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import NoReturn

MEMFD_CREATE = {"x86_64": 319, "aarch64": 279}  # a Python that was built for an old glibc has no `os.memfd_create`
MFD_CLOEXEC, MFD_EXEC = 0x1, 0x10
PR_SET_PDEATHSIG = 1
RLIMIT_FSIZE, RLIMIT_DATA, RLIMIT_CORE = 1, 2, 4
MAX_OUTPUT_BYTES = 8 << 20
REMARK_BYTES = 2000
SIGALRM = 14

_libc = ctypes.CDLL(None, use_errno=True)
_lock = _thread.allocate_lock()
_running: set[int] = set()


def new_file(is_program: bool = False) -> int:
    """A file that exists only in memory. No other user can write to a program."""
    number = MEMFD_CREATE[os.uname().machine]
    file: int = _libc.syscall(number, b"py-spy", MFD_CLOEXEC | (MFD_EXEC if is_program else 0))
    if file < 0 and ctypes.get_errno() == errno.EINVAL:  # before Linux 6.3, any such file can be run
        file = _libc.syscall(number, b"py-spy", MFD_CLOEXEC)
    if file < 0:
        raise RelayError(
            "READER_UNAVAILABLE",
            f"py-spy runs from memory, and memfd_create fails here: {os.strerror(ctypes.get_errno())}.",
            "Allow memfd_create in the container's seccomp profile, and keep vm.memfd_noexec below 2.",
            "memfd",
        )
    if is_program:
        os.fchmod(file, 0o555)
    return file


class Run:
    """One run, within `data_bytes` and `timeout`. Its `output` file is open until it is closed."""

    def __init__(self, user: tuple[int, int] | None, data_bytes: int, timeout: int) -> None:
        self._user, self._data_bytes, self._timeout = user, data_bytes, timeout
        self.output, self._remarks, self._relay = new_file(), new_file(), os.getpid()

    def finish(self, program: int, arguments: list[str]) -> tuple[str, float]:
        """Returns the end of what it has said besides its output, and the CPU time that it took."""
        with _lock:
            pid = os.fork()
            if pid == 0:
                self._execute(program, arguments)
            _running.add(pid)
        os.waitid(os.P_PID, pid, os.WEXITED | os.WNOWAIT)  # its id stays its own until `_end_all` cannot use that
        with _lock:
            _running.remove(pid)
            before, status, after = os.times(), os.waitpid(pid, 0)[1], os.times()
        start = max(0, os.fstat(self._remarks).st_size - REMARK_BYTES)
        remarks = os.pread(self._remarks, REMARK_BYTES, start).decode(errors="replace")
        if status != 0:
            raise _failure(status, remarks, self._data_bytes)
        os.lseek(self.output, 0, os.SEEK_SET)
        return remarks, after.children_user + after.children_system - before.children_user - before.children_system

    def close(self) -> None:
        os.close(self.output)
        os.close(self._remarks)

    def _execute(self, program: int, arguments: list[str]) -> NoReturn:
        try:
            is_record = arguments[0] == "record"  # which talks on stdout
            os.close(0)
            os.dup2(self._remarks if is_record else self.output, 1)
            os.dup2(self._remarks, 2)
            os.set_inheritable(self.output, True)
            limits = {RLIMIT_DATA: self._data_bytes, RLIMIT_FSIZE: MAX_OUTPUT_BYTES, RLIMIT_CORE: 0}
            for resource, most in limits.items():
                _libc.setrlimit(resource, (ctypes.c_ulong * 2)(most, most))
            _libc.alarm(self._timeout)
            if self._user:
                child.become(*self._user)
            _libc.prctl(PR_SET_PDEATHSIG, child.SIGKILL, 0, 0, 0)  # last, since a change of user clears it
            if os.getppid() == self._relay:
                output = ["--output", f"/proc/self/fd/{self.output}"] if is_record else []
                os.execve(f"/proc/self/fd/{program}", ["py-spy", *arguments, *output], {})
        except Exception as error:
            os.write(2, f"Error: {error}".encode())
        finally:
            os._exit(1)


def _end_all() -> None:
    """An orphan would go to PID 1, and gunicorn takes a killed child for a worker. The lock is kept until the exit.

    The kernel lets every thread that py-spy had stopped run on.
    """
    _lock.acquire()
    for pid in _running:
        os.kill(pid, child.SIGKILL)
        os.waitpid(pid, 0)


def _failure(status: int, remarks: str, data_bytes: int) -> RelayError:
    if os.WIFSIGNALED(status) and os.WTERMSIG(status) == SIGALRM:
        return RelayError("READER_UNAVAILABLE", "py-spy did not finish in time.", "The container may be overloaded.")
    if "Permission Denied" in remarks or "Operation not permitted" in remarks:
        hint = "Allow process_vm_readv and ptrace in the container's seccomp profile."
        return RelayError("PTRACE_DENIED", "The kernel did not let py-spy read the process.", hint, "seccomp")
    if "memory allocation" in remarks:
        reason = f"it needs more than the {data_bytes >> 20} MiB that it is allowed"
    elif os.WIFSIGNALED(status):
        reason = f"it died of signal {os.WTERMSIG(status)}"
    else:
        reason = " ".join(remarks.rpartition("Error: ")[2].split())[:300].rstrip(".")
    return RelayError("READER_UNAVAILABLE", f"py-spy could not read the process: {reason}.", "")


link.before_exit.append(_end_all)
