"""Hooks the places that a failing request passes while its exception is still being handled."""

from __future__ import annotations

from functools import partial

from .. import guard
from ..values import contents
from . import work
from .patches import loaded

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from types import FrameType
    from typing import Any

    from .patches import Patches

RESPONSES = (
    ("django.http.response", "HttpResponseBase"),
    ("werkzeug.sansio.response", "Response"),
    ("starlette.responses", "Response"),
)


def install(patches: Patches) -> None:
    for place in RESPONSES:
        patches.attribute(loaded(*place), "__init__", partial(_with_hook, _on_response))
    # Not a logger's method: a handler that counts frames to find the caller would count ours.
    patches.attribute(loaded("logging", "LogRecord"), "__init__", partial(_with_hook, _on_record))


def _with_hook(hook: Callable[..., object], initialise: Callable[..., None]) -> Callable[..., None]:
    """An `__init__` that also passes the new object to the hook, if it is made for a chosen request."""

    def built(*arguments: Any, **keywords: Any) -> None:
        initialise(*arguments, **keywords)
        if work.current.get().request:
            hook(arguments[0])

    return built


@guard.guarded
def _on_response(frame: FrameType, response: object) -> None:
    held, request = vars(response), work.current.get().request
    status = (
        held.get("status_code") or held.get("_status_code") or contents.class_attribute(type(response), "status_code")
    )
    if request and isinstance(status, int):
        for watcher in request.watchers:
            watcher.on_response(request, frame, int(status))


@guard.guarded
def _on_record(_: FrameType, record: object) -> None:
    logged, request = vars(record).get("exc_info"), work.current.get().request
    if request and type(logged) is tuple and len(logged) > 1 and issubclass(type(logged[1]), BaseException):
        for watcher in request.watchers:
            watcher.on_logged(request, logged[1])
