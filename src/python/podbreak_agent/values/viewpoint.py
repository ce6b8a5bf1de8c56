"""Lets the agent's thread see values as a stopped thread does, where they depend on the thread or on its context."""

from __future__ import annotations

from _contextvars import ContextVar, copy_context

from .. import greenlets, native

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import TypeVar

    T = TypeVar("T")

_thread_keys: ContextVar[tuple[object, ...]] = ContextVar("podbreak_viewpoint")


class Viewpoint:
    """The context and identity of the thread that creates it. It keeps the values of that context alive."""

    def __init__(self) -> None:
        self._context = copy_context()
        self._context.run(_thread_keys.set, thread_keys())

    def run(self, work: Callable[..., T], *arguments: object) -> T:
        return self._context.copy().run(work, *arguments)


def thread_keys() -> tuple[object, ...]:
    """What a library may know the thread by: its ident, or its greenlet."""
    return _thread_keys.get(None) or (native.get_ident(), greenlets.current())
