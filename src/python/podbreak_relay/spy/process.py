"""py-spy as a child of the relay. It has hard limits, and never outlives the relay."""

from __future__ import annotations

import _thread
import ctypes
import errno
import os
import time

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
COMPLAINT_BYTES = 2000
POLL_S = 0.02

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


def run(program: int, arguments: list[str], user: tuple[int, int] | None, data_bytes: int, timeout: float) -> int:
    """Returns a file with its output, to be read and closed."""
    output, complaints, relay = new_file(), new_file(), os.getpid()
    try:
        is_record = arguments[0] == "record"  # which talks on stdout
        argv = ["py-spy", *arguments, *(["--output", f"/proc/self/fd/{output}"] if is_record else [])]
        with _lock:
            pid = os.fork()
            if pid == 0:
                streams = complaints if is_record else output, complaints
                _execute(program, argv, user, data_bytes, relay, streams, output)
            _running.add(pid)
        status = _wait(pid, time.monotonic() + timeout)
        if status != 0:
            raise _failure(status, os.pread(complaints, COMPLAINT_BYTES, 0).decode(errors="replace"), data_bytes)
        os.lseek(output, 0, os.SEEK_SET)
        return os.dup(output)
    finally:
        os.close(output)
        os.close(complaints)


def _execute(
    program: int,
    argv: list[str],
    user: tuple[int, int] | None,
    data_bytes: int,
    relay: int,
    streams: tuple[int, int],
    output: int,
) -> NoReturn:
    try:
        os.close(0)
        os.dup2(streams[0], 1)
        os.dup2(streams[1], 2)
        os.set_inheritable(output, True)
        for resource, most in ((RLIMIT_DATA, data_bytes), (RLIMIT_FSIZE, MAX_OUTPUT_BYTES), (RLIMIT_CORE, 0)):
            _libc.setrlimit(resource, (ctypes.c_ulong * 2)(most, most))
        if user:
            child.become(*user)
        _libc.prctl(PR_SET_PDEATHSIG, child.SIGKILL, 0, 0, 0)  # last, since a change of user clears it
        if os.getppid() == relay:
            os.execve(f"/proc/self/fd/{program}", argv, {})
    except Exception as error:
        os.write(2, f"Error: {error}".encode())
    finally:
        os._exit(1)


def _wait(pid: int, deadline: float) -> int | None:
    """Its wait status, or None if it had to be killed."""
    while True:
        with _lock:
            if time.monotonic() > deadline:
                _end(pid)
                return None
            ended, status = os.waitpid(pid, os.WNOHANG)
            if ended:
                _running.remove(pid)
                return status
        time.sleep(POLL_S)


def _end(pid: int) -> None:
    """The kernel lets every thread that it had stopped run on."""
    os.kill(pid, child.SIGKILL)
    os.waitpid(pid, 0)
    _running.remove(pid)


def _end_all() -> None:
    """An orphan would go to PID 1, and gunicorn takes a killed child for a worker. The lock is kept until the exit."""
    _lock.acquire()
    for pid in list(_running):
        _end(pid)


def _failure(status: int | None, complaints: str, data_bytes: int) -> RelayError:
    if status is None:
        return RelayError("READER_UNAVAILABLE", "py-spy did not finish in time.", "The container may be overloaded.")
    if "Permission Denied" in complaints or "Operation not permitted" in complaints:
        hint = "Allow process_vm_readv and ptrace in the container's seccomp profile."
        return RelayError("PTRACE_DENIED", "The kernel did not let py-spy read the process.", hint, "seccomp")
    if "memory allocation" in complaints:
        reason = f"it needs more than the {data_bytes >> 20} MiB that it is allowed"
    elif os.WIFSIGNALED(status):
        reason = f"it died of signal {os.WTERMSIG(status)}"
    else:
        reason = " ".join(complaints.rpartition("Error: ")[2].split())[:300].rstrip(".")
    return RelayError("READER_UNAVAILABLE", f"py-spy could not read the process: {reason}.", "")


link.before_exit.append(_end_all)
