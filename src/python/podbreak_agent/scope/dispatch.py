"""What the WSGI and the ASGI wrapper share: the watchers, and the guarded steps of a request's life."""

from __future__ import annotations

import sys

from .. import guard

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import FrameType

    from .request import Request
    from .watcher import Watcher

watchers: dict[Watcher, None] = {}


def wanting(request: Request) -> list[Watcher]:
    return [watcher for watcher in list(watchers) if watcher.wants(request)]


@guard.guarded
def on_escape(_: FrameType, request: Request) -> None:
    """Call in an `except` clause."""
    if (error := sys.exc_info()[1]) is not None:
        request.on_escape(error)


@guard.guarded
def end(_: FrameType, request: Request) -> None:
    request.end()
