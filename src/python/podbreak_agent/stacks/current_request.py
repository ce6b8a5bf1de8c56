"""Which request or job a stack works for, from the variables that servers keep in their frames."""

from __future__ import annotations

from _weakref import ref

from .. import frame_locals
from ..values import contents
from ..values.completion import attribute

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from types import FrameType
    from typing import Any

LABEL_CHARS = 100


class CurrentRequest:
    """`token` is an object that only this request has. One with no `label` works for the task that awaits its token."""

    def __init__(self, label: str | None, token: object) -> None:
        self.label = label and label[:LABEL_CHARS]
        try:
            self.token: Callable[[], object] | None = None if token is None else ref(token)
        except TypeError:
            self.token = None

    def may_be(self, other: CurrentRequest | None) -> bool:
        return other is not None and other.label == self.label and (not self.token or self.token is other.token)


def request_in(frames: list[FrameType]) -> CurrentRequest | None:
    for frame in reversed(frames):
        code = frame.f_code
        for name, read in READERS:
            if name in code.co_varnames or name in code.co_cellvars:
                found = read(frame_locals.variables(frame, [name]).get(name), frame)
                if found:
                    return found
    return None


def _wsgi(environ: Any, _: FrameType) -> CurrentRequest | None:
    label = _label(environ, "REQUEST_METHOD", "PATH_INFO")
    return CurrentRequest(label, dict.get(environ, "wsgi.input")) if label else None


def _asgi(scope: Any, _: FrameType) -> CurrentRequest | None:
    label = _label(scope, "method", "path")
    return CurrentRequest(label, None) if label else None


def _celery(request: object, frame: FrameType) -> CurrentRequest | None:
    if request is None or not frame.f_code.co_filename.endswith("celery/app/trace.py"):
        return None
    return CurrentRequest(f"job {contents.text_of(attribute(request, 'task'), LABEL_CHARS)}", request)


def _anyio(future: object, frame: FrameType) -> CurrentRequest | None:
    """Starlette and FastAPI run a plain handler on one of anyio's threads."""
    is_at_work = frame.f_code.co_filename.endswith("anyio/_backends/_asyncio.py") and frame.f_code.co_name == "run"
    return CurrentRequest(None, future) if is_at_work and future is not None else None


def _label(mapping: Any, *keys: str) -> str | None:
    words = [dict.get(mapping, key) for key in keys] if issubclass(type(mapping), dict) else [None]
    return " ".join(map(str, words)) if all(type(word) is str for word in words) else None


READERS: list[tuple[str, Callable[[Any, FrameType], CurrentRequest | None]]] = [
    ("environ", _wsgi),
    ("scope", _asgi),
    ("task_request", _celery),
    ("future", _anyio),
]
