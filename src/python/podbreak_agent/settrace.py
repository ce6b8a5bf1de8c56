"""Python 3.9 to 3.11: sets the trace function of threads that are already running, which `sys.settrace` cannot."""

from __future__ import annotations

import ctypes
import sys
from collections import deque
from itertools import accumulate, chain, repeat, takewhile
from typing import Any, Callable

from . import native
from .capi import c_function

POINTER = ctypes.c_void_p
WORDS_TO_SEARCH = 24  # the trace fields are near the start of PyThreadState

_this_state = c_function("PyThreadState_Get", POINTER)
_interpreter = c_function("PyInterpreterState_Get", POINTER)
_first_state = c_function("PyInterpreterState_ThreadHead", POINTER, POINTER)
_next_state = c_function("PyThreadState_Next", POINTER, POINTER, POINTER)  # the second argument is for `accumulate`
_set_trace = c_function("_PyEval_SetTrace", ctypes.c_int, POINTER, POINTER, POINTER)


def is_in_use() -> bool:
    return getattr(sys.modules.get("threading"), "_trace_hook", None) is not None


def trace_all_threads(function: Callable[..., Any]) -> None:
    _set_for_new_threads(function)
    _set_everywhere(_trampoline(), id(function))


def untrace_all_threads() -> None:
    _set_for_new_threads(None)
    _set_everywhere(None, None)
    for top in native.service_frames().values():
        for frame in native.stack(top):
            frame.f_trace = None


def _set_for_new_threads(function: Callable[..., Any] | None) -> None:
    if threading := sys.modules.get("threading"):  # importing it here would make it take this thread for the main one
        threading.settrace(function)


def _trampoline() -> int:
    """The C function through which CPython calls a Python trace function. It is not exported, so read it from our own
    thread state, where it sits two words before the function (c_tracefunc, c_profileobj, c_traceobj)."""

    def marker(*_: object) -> None:
        return None

    sys.settrace(marker)
    words = list((POINTER * WORDS_TO_SEARCH).from_address(_this_state()))
    sys.settrace(None)
    return int(words[words.index(id(marker)) - 2])


def _set_everywhere(trampoline: int | None, function: int | None) -> None:
    """Walks the thread states in one C call. No bytecode runs, so no other thread does, and no state is freed."""
    first = map(_first_state, [_interpreter()])
    states = takewhile(bool, accumulate(chain(first, repeat(None)), _next_state))
    with native.collector_paused():
        deque(map(_set_trace, states, repeat(trampoline), repeat(function)), maxlen=0)
