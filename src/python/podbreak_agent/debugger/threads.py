"""The service's threads, and which of them may be paused."""

from __future__ import annotations

from types import FrameType

from .. import capture, native
from ..failure import Failure
from ..process import Application

# uvicorn's supervisor kills a worker whose thread in this function does not answer within 5 s.
LIFELINE = "always_pong"


def list_threads(application: Application) -> list[dict[str, object]]:
    names = native.thread_names()
    return [
        {
            "thread": ident,
            "name": names.get(ident, "MainThread" if index == 0 else "native"),
            "busy": _is_busy(top, application),
        }
        for index, (ident, top) in enumerate(native.service_frames().items())
    ]


def choose_thread(ident: int | None, application: Application, held: set[int]) -> tuple[int, FrameType]:
    """The thread asked for; else one that is in application code, else the oldest."""
    tops = native.service_frames()
    if ident in tops and _is_lifeline(tops[ident]):
        raise Failure("INVALID_ARGUMENT", "uvicorn kills the worker if that thread is paused.", "Pause another thread.")
    free = {key: top for key, top in tops.items() if key not in held and not _is_lifeline(top) and ident in (None, key)}
    if not free:
        raise Failure("INVALID_ARGUMENT", "That thread has ended, or is stopped already.", "List the threads again.")
    return max(free.items(), key=lambda item: _is_busy(item[1], application))


def _is_lifeline(top: FrameType) -> bool:
    return any(frame.f_code.co_name == LIFELINE for frame in native.stack(top))


def _is_busy(top: FrameType, application: Application) -> bool:
    """In a function of the application. The script that started the server is always on the stack, so it is not."""
    codes = (frame.f_code for frame in capture.service_stack(top))
    return any(code.co_name != "<module>" and application.owns(code.co_filename) for code in codes)
