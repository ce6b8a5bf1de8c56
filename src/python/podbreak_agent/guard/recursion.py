"""Gives the calling thread extra recursion depth, so that the agent's frames do not count against the service's limit.

The extra depth must be removed before the service's code goes on.
"""

from __future__ import annotations

import sys
from functools import partial
from itertools import compress, repeat, starmap
from operator import add, floordiv, getitem, methodcaller, not_, setitem

from ..capi import INT_BYTES, bytes_at, ints, thread_state
from ..errors import AgentError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterator
    from typing import Any

LEVELS = 100
INTS_TO_SEARCH = 24  # the counter is near the start of PyThreadState
# From 3.12 a call of a C function uses no level. So C code can add the depth before the hook's own frame begins.
IS_ADDED_ON_ENTRY = sys.version_info >= (3, 12)
# After a RecursionError, 3.9 sets a flag and raises no other. It aborts if the thread goes 50 levels deeper.
HAS_OVERFLOW_FLAG = sys.version_info < (3, 10)


def _state_at_depth(depth: int) -> list[int]:
    if depth:
        return _state_at_depth(depth - 1)
    start = thread_state() // INT_BYTES
    return list(ints[start : start + INTS_TO_SEARCH])


def _find_counter() -> tuple[int, int]:
    """Finds the recursion counter in the thread's state: its index, and the sign of a change that allows more depth."""
    for index, (shallow, deep) in enumerate(zip(_state_at_depth(1), _state_at_depth(8))):
        if abs(shallow - deep) == 7:
            return index, 1 if shallow > deep else -1
    raise AgentError(
        "UNSUPPORTED_PYTHON", "This build of Python counts recursion in an unknown way.", "Use a standard build."
    )


_COUNTER, _DIRECTION = _find_counter()
EXTRA = LEVELS * _DIRECTION
OVERFLOW_FLAG = (_COUNTER + 1) * INT_BYTES


def _counter_indexes() -> Iterator[int]:
    """Each item is the index of the counter of whichever thread asks for it."""
    return map(add, map(floordiv, starmap(thread_state, repeat(())), repeat(INT_BYTES)), repeat(_COUNTER))


def _changes(amount: int) -> Iterator[None]:
    """Each item changes the counter of whichever thread asks for it. No Python code runs."""
    changed = map(add, map(getitem, repeat(ints), _counter_indexes()), repeat(amount))
    return map(setitem, repeat(ints), _counter_indexes(), changed)


class _Removal:
    __getitem__ = staticmethod(partial(next, _changes(-EXTRA)))


# Reading `remove_extra[0]` removes the depth that was added on entry, if any was.
remove_extra: Any = _Removal() if IS_ADDED_ON_ENTRY else (None,)


class _Adding:
    """Looking up `__call__` adds the depth, and gives the function. No Python code runs until that is called."""

    __call__: Any = property(methodcaller("add"))

    def __init__(self, function: Callable[..., object]) -> None:
        self.add = compress(repeat(function), map(not_, _changes(EXTRA))).__next__


def adding_extra(function: Callable[..., object]) -> Any:
    """The function, with extra depth added before each call. The function must read `remove_extra[0]` as it ends."""
    return _Adding(function)


def with_extra_depth(function: Callable[..., object], *arguments: object) -> object:
    """Calls the function with extra recursion depth. From 3.12 the hook has added that already."""
    if IS_ADDED_ON_ENTRY:
        return function(*arguments)
    state = thread_state()
    counter, flag = state // INT_BYTES + _COUNTER, state + OVERFLOW_FLAG
    has_overflowed = bytes_at[flag]
    ints[counter] += EXTRA
    try:
        return function(*arguments)
    finally:
        ints[counter] -= EXTRA
        if HAS_OVERFLOW_FLAG:
            bytes_at[flag] = has_overflowed
