"""Catches what the user's code prints, so that it goes to the user and not to the service's log.

`sys.stdout` is not replaced: a handler may hold the stream itself, and CPython's `print` can crash if the object that
it is using goes away. The stream gets a `write` of its own instead, which passes on all that other code writes.
"""

from __future__ import annotations

import sys
from _contextvars import ContextVar

from . import forks, native
from .guard.ownership import pass_on
from .values.expressions import mentions_secret
from .values.mask import REDACTED

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any, TypeVar

    from .values.mask import Mask

    T = TypeVar("T")

MAX_CHARS = 16_000
KEPT_CHARS = MAX_CHARS + 5000  # so that a secret at the cut is still found

# A context variable follows the code into the tasks that it starts, and into no one else's.
_catcher: ContextVar[Printed | None] = ContextVar("podbreak_printed", default=None)
_open: set[Printed] = set()


class Printed:
    def __init__(self) -> None:
        self._pieces: list[str] = []
        self._size = 0

    def during(self, work: Callable[..., T], *arguments: object) -> T:
        token = _catcher.set(self)
        try:
            _open.add(self)
            for stream in (sys.stdout, sys.stderr):
                _divert(stream)
            return work(*arguments)
        finally:
            _open.discard(self)
            _catcher.reset(token)
            _restore()

    def add(self, text: str) -> None:
        if self._size < KEPT_CHARS:
            self._pieces.append(text[: KEPT_CHARS - self._size])
        self._size += len(text)

    def text(self, source: str, mask: Callable[[], Mask] | None) -> str:
        """`source` is the code that printed it. If that names a secret, any of the text could be the secret."""
        text = "".join(self._pieces)
        if text and mask and mentions_secret(source, text):
            return f"{REDACTED}\n"
        start = mask().cover(text, MAX_CHARS) if text and mask else text[:MAX_CHARS]
        return start if self._size <= MAX_CHARS else f"{start}...\n[{self._size - MAX_CHARS} more characters]\n"


class _Write:
    """Stands in for a stream's `write`. `earlier` is what the stream's own dictionary had under that name."""

    def __init__(self, namespace: dict[str, Any], original: Callable[..., object]) -> None:
        self.namespace, self.original, self.earlier = namespace, original, namespace.get("write")

    def __call__(self, text: Any, *more: Any, **options: Any) -> object:
        catcher = _catcher.get()
        if catcher not in _open or type(text) is bytes:
            return self.original(text, *more, **options)
        catcher.add(str.__str__(text))
        return len(text)


_diverted: list[_Write] = []


def _divert(stream: Any) -> None:
    """A stream that takes no attributes is left alone."""
    try:
        namespace = object.__getattribute__(stream, "__dict__")
        if type(namespace.get("write")) is not _Write:
            ours = _Write(namespace, stream.write)
            if type(ours.original) is not _Write:  # another thread was first, or this stream wraps the other
                native.uninterrupted(
                    native.call(_diverted.append, ours), native.call(namespace.update, {"write": ours})
                )
    except AttributeError:
        pass_on()


def _restore() -> None:
    for ours in list(_diverted):
        if _open:
            return
        if ours.namespace.get("write") is ours:
            ours.namespace.pop("write", None)
            ours.namespace.update({} if ours.earlier is None else {"write": ours.earlier})
        _diverted[:] = [each for each in _diverted if each is not ours]


def _forget() -> None:
    """Nobody would collect what a forked child prints."""
    _open.clear()
    _restore()


forks.in_child.append(_forget)
