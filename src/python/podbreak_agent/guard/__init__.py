"""The boundary around all code that the agent runs on the service's threads. docs/safety.md states its six promises.

The interpreter calls only what `hook` returns. A probe's code runs only inside `visit`, and the user's expressions only
as an `Expression` under a `Budget`. Every `except` clause inside the boundary begins with `pass_on`.

Code inside it reads and writes variables through `frame_locals`, and keeps no frame past the event. It imports `typing`
only under `TYPE_CHECKING`: the agent is loaded outside `sys.modules`, where `typing`, `ctypes` and `dataclasses` do not
work.
"""

from __future__ import annotations

import dis
import sys
from functools import lru_cache
from operator import methodcaller
from sys import _getframe, is_finalizing  # at exit, the interpreter empties `sys`

from .. import native
from ..capi import bytes_at, thread_state
from ..errors import record_fault
from . import recursion
from .ownership import pass_on, service_exception
from .postponing import postponed
from .recursion import remove_extra

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterator
    from types import FrameType
    from typing import Any

RESUME_WITHOUT_SIGNALS = 2  # the argument that RESUME has after `yield from`

# How many events came so near the recursion limit that no probe could look at them.
too_deep = [0]
_visiting: dict[int, bool] = {}


def hook(
    callback: Callable[..., object], drops_errors: Callable[..., bool] | None = None, depth: int = 1
) -> Callable[..., Any]:
    """Makes a function for the interpreter to call. The callback gets the service's frame, and then the arguments.

    `drops_errors` gets the same, and says whether CPython would lose an exception that left the hook. The service's is
    then raised a moment later. Where there may be no calling frame, a `depth` of 0 gives the hook's own.
    """

    def entry(*arguments: object) -> object:
        try:
            try:
                return callback(_getframe(depth), *arguments)
            except RecursionError:
                raise
            except BaseException:
                if is_finalizing():
                    return None
                if service_exception() is None:
                    record_fault()
                elif drops_errors and drops_errors(_getframe(depth), *arguments):
                    return postponed(service_exception())
                else:
                    pass_on()
        except RecursionError:
            too_deep[0] += 1
            if recursion.HAS_OVERFLOW_FLAG:
                bytes_at[thread_state() + recursion.OVERFLOW_FLAG] = 0
        finally:
            # This is a subscript, since a signal handler could run and raise after a call or a jump.
            remove_extra[0]
        return None

    entry.__code__ = _without_bare_signal_checks(entry.__code__)
    return recursion.adding_extra(entry) if recursion.IS_ADDED_ON_ENTRY else entry


def gated(entry: Callable[..., object], gate: Iterator[object]) -> Any:
    """The hook, called only when the gate's next item is true. A gate of C functions runs no Python code."""
    return _Gated(map((slice, entry).__getitem__, map(bool, gate)))  # `slice` takes any event, and does nothing with it


class _Gated:
    __call__: Any = property(methodcaller("choose"))

    def __init__(self, choices: Iterator[object]) -> None:
        self.choose = choices.__next__


def visit(callback: Callable[..., object], frame: FrameType, *arguments: object) -> object:
    """Runs a probe's code. It does not run on the agent's threads, nor in code that a probe has itself called."""
    ident = native.get_ident()
    if ident in native.own_threads or (ident in _visiting and _is_called_by_agent(frame)):
        return None
    try:
        _visiting[ident] = True
        return callback(frame, *arguments)
    finally:
        _visiting.pop(ident, None)


def guarded(callback: Callable[..., object]) -> Callable[..., Any]:
    """`hook` and `visit` in one, for a callback that is reached by a plain call from the service."""
    return hook(lambda frame, *arguments: recursion.with_extra_depth(visit, callback, frame, *arguments))


def _is_called_by_agent(frame: FrameType) -> bool:
    """The thread's id is not enough to tell, since a greenlet may have switched away in the middle of a visit."""
    return any(each.f_code is visit.__code__ for each in native.stack(frame))


@lru_cache(maxsize=1)
def _without_bare_signal_checks(code: Any) -> Any:
    """Removes the hook's checks for signals outside its `try`, where nothing could catch a handler's error.

    From 3.11 there is one at the first instruction. 3.9 checks after it has left each block, so there the hook leaves
    from inside them with YIELD_VALUE, which in a plain function returns.
    """
    instructions = bytearray(code.co_code)
    operations = instructions[::2]
    if sys.version_info >= (3, 11):
        instructions[operations.index(dis.opmap["RESUME"]) * 2 + 1] = RESUME_WITHOUT_SIGNALS
    elif sys.version_info < (3, 10):
        instructions[operations.index(dis.opmap["POP_BLOCK"]) * 2] = dis.opmap["YIELD_VALUE"]
    return code.replace(co_code=bytes(instructions))
