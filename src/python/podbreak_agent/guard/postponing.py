"""Raises a service's exception again just after a hook has returned, where CPython would have lost it in the hook."""

from __future__ import annotations

from functools import partial
from operator import attrgetter

from .. import native
from ..capi import INT, OBJECT, WORD, address_of, c_function
from .interruption import raise_in_thread

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

# How loops, awaits and generators end. CPython clears these, and with them any error of the hook that reported one.
CONTROL_FLOW = (StopIteration, StopAsyncIteration, GeneratorExit)

_add_pending_call = c_function("Py_AddPendingCall", INT, WORD, OBJECT)
_CALLS_BOOL = address_of("PyObject_IsTrue")
_pending: list[_Raises] = []  # CPython's queue holds no reference


def postponed(error: BaseException | None) -> object:
    """Returns what the hook must return. The error is raised at the thread's next check for signals after that."""
    if not native.is_main_thread():  # no signal handler runs here, so another thread sent the error's class
        return _WhenDropped(partial(raise_in_thread, native.get_ident(), type(error)))
    raises = _Raises(error)
    _pending[:] = [*(each for each in _pending if each.errors), raises]
    return _WhenDropped(partial(_add_pending_call, _CALLS_BOOL, raises))


class _WhenDropped:
    """Calls a C function as it is freed. No Python code runs, so the error cannot surface there."""

    __del__: Any = property(attrgetter("call"))
    __bool__ = bool  # false, as None is

    def __init__(self, call: Callable[[], object]) -> None:
        self.call = call


class _Raises:
    def __init__(self, error: Any) -> None:
        self.errors = [error]

    def __bool__(self) -> bool:
        raise self.errors.pop()
