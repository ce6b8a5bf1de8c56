"""Remembers what was worked out about a class, without hashing it, which could run its metaclass's code."""

from __future__ import annotations

from _weakref import ref

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import TypeVar

    T = TypeVar("T")

MAX_CLASSES = 1000


def by_class(work_out: Callable[[type], T]) -> Callable[[type], T]:
    """The answers must not refer to the class, which would then be kept alive."""
    known: dict[int, tuple[Callable[[], object], T]] = {}

    def answer(cls: type) -> T:
        entry = known.get(id(cls))
        if entry is None or entry[0]() is not cls:
            if len(known) >= MAX_CLASSES:
                known.clear()
            entry = known[id(cls)] = ref(cls), work_out(cls)
        return entry[1]

    return answer
