"""Tells the service's exceptions from the agent's, when both surface in the agent's frames.

The service's come from its signal handlers, which run in whatever frame is on top, and from its other threads, which
send them with `PyThreadState_SetAsyncExc`. Services implement time limits in both ways.
"""

from __future__ import annotations

import _signal  # type: ignore[import-not-found]
import dis
import sys
from types import FunctionType, MethodType

from .. import frame_locals, native
from ..lines import CO_VARARGS
from .interruption import Interrupted

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import FrameType, TracebackType

# Where the interpreter looks for a sent exception, and nothing else can raise.
CHECKPOINTS = ("RESUME", "JUMP_BACKWARD", "JUMP_ABSOLUTE")
# C code raises these modules' exceptions with no arguments, which otherwise marks one as sent.
RAISED_BARE = ("builtins", "_queue", "asyncio.exceptions")
# Their time-outs and kills are thrown into a greenlet that waits, as it may in a condition.
GREENLET_PACKAGES = ("gevent", "eventlet", "greenlet")

_arguments_of = vars(BaseException)["args"].__get__


def pass_on() -> None:
    """Call first in an `except` clause. It re-raises the service's exceptions and `Interrupted`."""
    if sys.exc_info()[0] is Interrupted:
        raise
    if service_exception() is not None:
        raise service_exception()  # type: ignore[misc]  # in no variable, which would tie it to this frame in a cycle


def service_exception() -> BaseException | None:
    """The exception being handled if it is the service's, or else a service's exception that it has replaced.

    An exception that arrives between two statements can make a `finally` block raise another, as happens in pydevd.
    """
    if _belongs_to_service(error := sys.exc_info()[1]):
        return error
    earlier = None if error is None else error.__context__
    entry = None if earlier is None else earlier.__traceback__
    is_undelivered = entry is not None and native.is_own(entry.tb_frame.f_code)
    return earlier if is_undelivered and _belongs_to_service(earlier) else None


def _belongs_to_service(error: BaseException | None) -> bool:
    if error is None or (entry := error.__traceback__) is None or isinstance(error, Interrupted):
        return False
    if not isinstance(error, Exception) and type(error).__module__.startswith(GREENLET_PACKAGES):
        return True
    while entry.tb_next:
        caller, entry = entry.tb_frame, entry.tb_next
        if not native.is_own(entry.tb_frame.f_code) and _is_signal_handler(entry.tb_frame, caller):
            return True
    return _was_sent(error, entry)


def _is_signal_handler(frame: FrameType, caller: FrameType) -> bool:
    """Recognises a handler by its argument, the interrupted frame, or by its code if it has dropped its arguments."""
    code = frame.f_code
    names = code.co_varnames[: code.co_argcount + code.co_kwonlyargcount + bool(code.co_flags & CO_VARARGS)]
    for value in frame_locals.variables(frame, names).values():
        if value is caller or (type(value) is tuple and value and value[-1] is caller):
            return True
    for handler in map(_signal.getsignal, range(1, _signal.NSIG)):
        function = handler.__func__ if type(handler) is MethodType else handler
        if type(function) is FunctionType and function.__code__ is code:
            return True
    return False


def _was_sent(error: BaseException, origin: TracebackType) -> bool:
    """Whether another thread sent the error. Only a class can be sent, so it has no arguments and no `raise`."""
    code, kind = origin.tb_frame.f_code, type(error)
    if kind in (RecursionError, MemoryError) or native.is_cython_stand_in(code):
        return False
    operation = dis.opname[code.co_code[max(origin.tb_lasti, 0)]]
    if operation in CHECKPOINTS:
        return True
    if operation in ("RAISE_VARARGS", "RERAISE") or _arguments_of(error):
        return False
    if kind is SystemExit:
        return "exit" not in code.co_names
    return kind in (KeyboardInterrupt, TimeoutError) or kind.__module__ not in RAISED_BARE
