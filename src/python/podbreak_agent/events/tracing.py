"""Python 3.9 to 3.11: the trace function of every thread, shared by all who need it.

With `sys.settrace`, CPython calls the function through a trampoline. That copies a frame's variables out before each
event and writes them back afterwards, which undoes what other threads have written to shared ones. It also drops the
function at the first exception. So the C function here is `PySequence_SetSlice`, which has a trace function's
signature. It turns each event into `tracer[frame:event] = argument`, and lets an exception through.
"""

from __future__ import annotations

import sys
from itertools import accumulate, chain, compress, repeat, takewhile
from operator import add, eq, floordiv, getitem, methodcaller, not_

from .. import greenlets, guard, library, native
from ..capi import INT, WORD, WORD_BYTES, address_of, c_function, thread_state, words
from ..errors import AgentError
from ..guard.postponing import CONTROL_FLOW
from ..guard.recursion import with_extra_depth
from ..lines import CO_RESUMABLE, is_returning

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from types import FrameType, TracebackType
    from typing import Any

CALL, EXCEPTION, LINE, RETURN = range(4)
UNWINDING = object()
WORDS_TO_SEARCH = 32  # the fields that we need are near the start of PyThreadState

_interpreter = c_function("PyInterpreterState_Get", WORD)
_first_state = c_function("PyInterpreterState_ThreadHead", WORD, WORD)
_next_state = c_function("PyThreadState_Next", WORD, WORD, WORD)  # the second argument is for `accumulate`
_set_trace = c_function("_PyEval_SetTrace", INT, WORD, WORD, WORD)
_TRACE_FUNCTION = address_of("PySequence_SetSlice")


class Subscriber:
    """Its methods run on the service's threads, inside the guard."""

    wants_exceptions = False

    def wants_lines(self, frame: FrameType) -> bool:
        """Asked when a call begins or resumes, and again after `refresh`."""
        raise NotImplementedError

    def wants_leaves(self) -> bool:
        raise NotImplementedError

    def on_line(self, frame: FrameType) -> None:
        raise NotImplementedError

    def on_exception(self, frame: FrameType, error: BaseException, traceback: TracebackType | None) -> None:
        raise NotImplementedError

    def on_leave(self, frame: FrameType, has_returned: bool, is_unwinding: bool, value: object) -> None:
        """Called as a frame whose lines were reported is left. If both flags are false, it is only suspended."""


subscribers: tuple[Subscriber, ...] = ()
# The files whose events a recording's trace function drops at once. There are none while it must pass events on.
unwatched_files: dict[str, Any] = {}


def on_event(frame: FrameType, key: slice, argument: Any = UNWINDING) -> None:
    event = key.stop & 0xFF  # a C int, with whatever was in the rest of its register
    if event == CALL:
        for each in subscribers:
            if each.wants_lines(frame):
                frame.f_trace_lines = True
                return
        frame.f_trace_lines = _may_be_in_waiting_greenlet(frame)
    elif event == RETURN:
        for each in subscribers if frame.f_trace_lines else ():
            if each.wants_leaves():
                with_extra_depth(_on_leave, each, frame, argument)
        frame.f_trace_lines = True
    elif event == LINE:
        with_extra_depth(_on_line, frame)
    elif event == EXCEPTION:
        for each in subscribers:
            if each.wants_exceptions:
                with_extra_depth(each.on_exception, frame, argument[1], argument[2])


def _on_line(frame: FrameType) -> None:
    is_unwanted = bool(subscribers)
    for each in subscribers:
        if each.wants_lines(frame):
            is_unwanted = False
            each.on_line(frame)
    if is_unwanted:
        frame.f_trace_lines = _may_be_in_waiting_greenlet(frame)


def _on_leave(subscriber: Subscriber, frame: FrameType, value: object) -> None:
    is_unwinding = value is UNWINDING
    has_returned = not is_unwinding and (not frame.f_code.co_flags & CO_RESUMABLE or is_returning(frame))
    subscriber.on_leave(frame, has_returned, is_unwinding, value)


def _may_be_in_waiting_greenlet(frame: FrameType) -> bool:
    """`refresh` cannot reach a waiting greenlet's frames, so there the application always reports lines."""
    return greenlets.serve_requests() and not library.is_library(frame.f_code.co_filename)


def drops_errors(frame: FrameType, key: slice, argument: Any = UNWINDING) -> bool:
    """Whether an exception that left the trace function at this event would be lost or do harm.

    A generator that fails at its start or at a yield runs no `finally`.
    """
    if key.stop & 0xFF == EXCEPTION:
        return issubclass(type(argument[1]), CONTROL_FLOW)
    return key.stop & 0xFF != LINE and bool(frame.f_code.co_flags & CO_RESUMABLE)


class _Tracer:
    __setitem__ = __delitem__ = staticmethod(guard.hook(on_event, drops_errors))

    def __call__(self, *_: object) -> None:
        """Reinstalls the C trace function after the service has called `sys.settrace(sys.gettrace())`."""
        replace_on_this_thread(None)


class _ThreadHook:
    """Installed with `threading.settrace`.

    Each new thread tests it for truth, and that call starts tracing the thread. gevent's pool of threads hands it to
    `sys.settrace` before each task instead.
    """

    __call__ = _Tracer.__call__

    def __bool__(self) -> bool:
        _trace_this_thread()
        return False


@guard.hook
def _trace_this_thread(_: FrameType) -> None:
    if subscribers and not words[thread_state() // WORD_BYTES + _OBJECT]:
        _set_trace(thread_state(), _TRACE_FUNCTION, id(_tracer))
        if not subscribers:  # the last subscriber left meanwhile
            _set_trace(thread_state(), 0, 0)


def _find_fields() -> tuple[int, int]:
    """Where a thread's state has its trace object and its ident, in words."""
    state, earlier = thread_state(), sys.gettrace()
    _set_trace(state, _TRACE_FUNCTION, id(_tracer))
    fields = list(words[state // WORD_BYTES : state // WORD_BYTES + WORDS_TO_SEARCH])
    sys.settrace(earlier)
    return fields.index(id(_tracer)), fields.index(native.get_ident())


_tracer, _thread_hook = _Tracer(), _ThreadHook()
_OBJECT, _IDENT = _find_fields()
own_tracers = {id(_tracer), id(_thread_hook)}


def subscribe(subscriber: Subscriber) -> None:
    """From now on all code is slowed. Raises an AgentError if another tool holds the trace function."""
    global subscribers
    if subscriber not in subscribers:
        require_free()
        subscribers = (*subscribers, subscriber)
        unwatched_files.clear()
        tick()


def require_free() -> None:
    if any(each._trace_hook not in (None, _thread_hook) for each in _threading_modules()) or other_tracers():
        raise AgentError(
            "ALREADY_ATTACHED",
            "A debugger or a coverage tool holds the trace function, which this needs before Python 3.12.",
            "Detach that first, or snapshot a line inside a function, which needs none.",
        )


def unsubscribe(subscriber: Subscriber) -> None:
    global subscribers
    if subscriber not in subscribers:
        return
    subscribers = tuple(each for each in subscribers if each is not subscriber)
    if not subscribers:
        _replace_hook_for_new_threads(_thread_hook, None)
        remove_everywhere(_tracer)


def remove_everywhere(tracer: object) -> None:
    ours = compress(_states(), map(eq, _field(_OBJECT), repeat(id(tracer))))
    native.uninterrupted(map(_set_trace, ours, repeat(0), repeat(0)))
    refresh()


def replace_on_this_thread(tracer: object) -> None:
    """With None, the thread gets the shared trace function if that is needed, and otherwise none."""
    tracer = tracer or (_tracer if subscribers else None)
    _set_trace(thread_state(), *((_TRACE_FUNCTION, id(tracer)) if tracer else (0, 0)))


def is_on_this_thread(tracer: object) -> bool:
    return sys.gettrace() is tracer


def has_other_tracer_here() -> bool:
    return sys.gettrace() is not None and id(sys.gettrace()) not in own_tracers


def tick() -> None:
    """Traces the threads that `threading` did not start, and those on which another tracer has come and gone."""
    if not subscribers:
        return
    _replace_hook_for_new_threads(None, _thread_hook)
    is_taken = map(add, _field(_OBJECT), map(native.own_threads.__contains__, _field(_IDENT)))
    free = compress(_states(), map(not_, is_taken))
    native.uninterrupted(map(_set_trace, free, repeat(_TRACE_FUNCTION), repeat(id(_tracer))))


def refresh() -> None:
    """Makes every running frame report its next line, at which `wants_lines` is asked again."""
    native.on_every_frame(methodcaller("__setattr__", "f_trace_lines", True))


def other_tracers() -> int:
    """On how many threads another tool holds the trace function."""
    return sum(each != 0 and each not in own_tracers for each in native.uninterrupted(_field(_OBJECT)))


def _threading_modules() -> list[Any]:
    """Those that have loaded far enough. eventlet starts its pool of real threads from a second copy of the module."""
    modules = map(sys.modules.get, ("threading", f"{native.EVENTLET_COPY}threading"))
    return [each for each in modules if hasattr(each, "settrace")]


def _replace_hook_for_new_threads(old: object, new: object) -> None:
    for threading in _threading_modules():
        if threading._trace_hook is old:
            threading.settrace(new)


def _states() -> Iterator[int]:
    """The address of each thread's state.

    Use it only inside `uninterrupted`, since a state is freed as its thread ends.
    """
    return takewhile(bool, accumulate(chain(native.call(_first_state, _interpreter()), repeat(0)), _next_state))


def _field(index: int) -> Iterator[int]:
    return map(getitem, repeat(words), map(add, map(floordiv, _states(), repeat(WORD_BYTES)), repeat(index)))
