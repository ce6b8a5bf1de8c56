"""Reads and assigns a frame's variables, and leaves no trace in the frame.

Before 3.13, `f_locals` copies every variable into a dictionary that the frame keeps. That keeps dropped objects alive,
and changes what the service's own `locals()` gave it. So there a function's variables are read from their slots.
"""

from __future__ import annotations

import sys
from functools import lru_cache
from types import CellType, FrameType

from .capi import OBJECT, WORD, WORD_BYTES, c_function, objects, words
from .errors import AgentError
from .lines import CO_OPTIMIZED

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable
    from types import CodeType

    Layout = dict[str, tuple[int, bool]]  # each variable's slot, and whether that holds a cell

HAS_PROXY = sys.version_info >= (3, 13)

_UNBOUND = object()
_increase_count = c_function("Py_IncRef", None, OBJECT)
_decrease_count = c_function("Py_DecRef", None, WORD)

if sys.version_info >= (3, 11):
    _DATA = object.__basicsize__ // WORD_BYTES + 1  # PyFrameObject.f_frame, after f_back
    _SLOTS = 9  # _PyInterpreterFrame.localsplus

    def _slot(frame: FrameType, index: int) -> object:
        pointer = id(frame) // WORD_BYTES + _DATA
        # No call comes between these reads. So no other thread runs, which could end the frame and move its slots.
        at = words[pointer] // WORD_BYTES + _SLOTS + index
        return objects[at] if words[at] else _UNBOUND

    def _word_of(frame: FrameType, index: int) -> int:
        return int(words[id(frame) // WORD_BYTES + _DATA]) // WORD_BYTES + _SLOTS + index

else:
    _SLOTS = FrameType.__basicsize__ // WORD_BYTES - 1  # f_localsplus ends the structure

    def _slot(frame: FrameType, index: int) -> object:
        at = id(frame) // WORD_BYTES + _SLOTS + index
        return objects[at] if words[at] else _UNBOUND

    def _word_of(frame: FrameType, index: int) -> int:
        return id(frame) // WORD_BYTES + _SLOTS + index


def variables(frame: FrameType, names: Iterable[str] | None = None, layout: Layout | None = None) -> dict[str, object]:
    """A copy of the frame's variables that have a value: all, or those of the given names.

    A caller that reads frames of the same code often can save time by passing `layout_of(code)`.
    """
    code = frame.f_code
    if HAS_PROXY or not code.co_flags & CO_OPTIMIZED:
        scope = frame.f_locals
        return dict(scope) if names is None else {name: scope[name] for name in names if name in scope}
    layout = layout or layout_of(code)
    found = {}
    for name in layout if names is None else names:
        if name in layout:
            index, is_shared = layout[name]
            value = _slot(frame, index)
            if is_shared and type(value) is CellType:
                value = _contents(value)
            if value is not _UNBOUND:
                found[name] = value
    return found


def can_assign(frame: FrameType, name: str) -> bool:
    """Whether `assign` can write the name. A function's frame has slots only for the variables that its code names."""
    code = frame.f_code
    return not code.co_flags & CO_OPTIMIZED or name in layout_of(code)


def assign(frame: FrameType, name: str, value: object) -> None:
    """Writes that variable and no other. The frame must be the calling thread's, or have ended."""
    code = frame.f_code
    if HAS_PROXY or not code.co_flags & CO_OPTIMIZED:
        frame.f_locals[name] = value
        return
    index, is_shared = layout_of(code)[name]
    if is_shared and type(cell := _slot(frame, index)) is CellType:
        cell.cell_contents = value
        return
    _increase_count(value)
    at, new = _word_of(frame, index), id(value)
    old, words[at] = words[at], new
    _decrease_count(old)


def _contents(cell: CellType) -> object:
    at = (id(cell) + object.__basicsize__) // WORD_BYTES
    return objects[at] if words[at] else _UNBOUND


def layout_of(code: CodeType) -> Layout:
    return _layout(code.co_varnames, code.co_cellvars, code.co_freevars)


@lru_cache(maxsize=256)
def _layout(plain: tuple[str, ...], cells: tuple[str, ...], free: tuple[str, ...]) -> Layout:
    """From 3.11, an argument and its cell share one slot."""
    own_cells = [name for name in cells if name not in plain] if sys.version_info >= (3, 11) else cells
    return {name: (index, name in cells or name in free) for index, name in enumerate((*plain, *own_cells, *free))}


def _has_known_layout(first: object, second: object) -> bool:
    frame = sys._getframe()
    is_known = [words[_word_of(frame, 0)], words[_word_of(frame, 1)]] == [id(first), id(second)]
    del frame
    return is_known


if not HAS_PROXY and not _has_known_layout(object(), object()):
    raise AgentError(
        "UNSUPPORTED_PYTHON", "This build of Python lays out its frames in an unknown way.", "Use a standard build."
    )
