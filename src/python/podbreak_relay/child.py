"""Runs a function in a forked child, optionally as another user."""

from __future__ import annotations

import os

from . import codec, procfs
from .errors import RelayError, to_remote_error

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import NoReturn, TypeVar

    from .protocol import RemoteError

    T = TypeVar("T")

SIGKILL, SIGSYS = 9, 31


def can_become(user: tuple[int, int]) -> bool:
    return os.geteuid() == 0 and user != (0, os.getegid())


def run(function: Callable[[], T], user: tuple[int, int] | None = None) -> T:
    """Returns the function's result, which must be JSON, or raises its RelayError. `user` is a uid and gid."""
    reading, writing = os.pipe()
    pid = os.fork()
    if pid == 0:
        _in_child(function, user, writing)
    os.close(writing)
    with open(reading, "rb") as pipe:
        answer = pipe.read()
    _, status = os.waitpid(pid, 0)
    if not answer:
        raise _killed(os.WTERMSIG(status))
    reply = codec.decode(answer)
    if "error" in reply:
        error: RemoteError = reply["error"]
        raise RelayError(error["code"], error["message"], error["hint"], error["blocker"])
    result: T = reply["result"]
    return result


def _killed(signal: int) -> Exception:
    if signal == SIGSYS:
        return RelayError(
            "PTRACE_DENIED",
            "The container's seccomp profile kills a process that tries to trace another.",
            "Allow ptrace in that profile, as the runtime's default profile does.",
            "seccomp",
        )
    if signal == SIGKILL:
        return RelayError(
            "INJECTION_FAILED", "The injector was killed, perhaps for want of memory.", "Try again.", "killed"
        )
    return ChildProcessError(f"a child died of signal {signal}")


def _in_child(function: Callable[[], object], user: tuple[int, int] | None, writing: int) -> NoReturn:
    try:
        # A copy of an agent's socket in here would keep that agent on after the relay has gone.
        for number in map(int, procfs.names("/proc/self/fd")):
            if number not in (2, writing):
                os.closerange(number, number + 1)
        try:
            if user:
                become(*user)
            reply = {"result": function()}
        except Exception as error:
            reply = {"error": to_remote_error(error)}
        with open(writing, "wb") as pipe:
            pipe.write(codec.encode(reply))
    finally:
        os._exit(0)  # always 0: PID 1 reaps an orphan, and gunicorn reacts to some failing statuses


def become(uid: int, gid: int) -> None:
    try:
        os.setgid(gid)
        os.setuid(uid)
    except OSError as error:
        raise RelayError(
            "PTRACE_DENIED",
            f"The process runs as uid {uid}, and the container does not let root take that uid.",
            "Give the container the SETUID and SETGID capabilities, or run it as that uid.",
            "uid",
        ) from error
