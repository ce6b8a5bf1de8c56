"""A stack with the locals of one of its frames, for stops and snapshots alike."""

from __future__ import annotations

from types import FrameType

from . import native
from .process import Application
from .values.render import exception_message, type_name
from .values.variables import Handles, list_scope

MAX_FRAMES = 200


def service_stack(top: FrameType | None) -> list[FrameType]:
    return [frame for frame in native.stack(top) if not native.is_own(frame)]


def describe_frame(frame: FrameType, line: int | None = None) -> dict[str, object]:
    return {"name": frame.f_code.co_name, "file": frame.f_code.co_filename, "line": line or frame.f_lineno or 0}


def capture(
    frames: list[FrameType],
    application: Application,
    masked: bool,
    focus: int = 0,
    handles: Handles | None = None,
    error: BaseException | None = None,
    lines: dict[FrameType, int] | None = None,
) -> dict[str, object]:
    scopes = (frames[index].f_locals for index in sorted({0, focus}))
    exception = (
        None if error is None else {"type": type_name(error), "message": exception_message(error, masked, scopes)}
    )
    return {
        "frames": [
            {**describe_frame(frame, lines.get(frame) if lines else None), "library": not application.owns_frame(frame)}
            for frame in frames[: focus + MAX_FRAMES]
        ],
        "focus": focus,
        "locals": list_scope(frames[focus].f_locals, handles, masked=masked),
        "exception": exception,
    }


def first_in_application(frames: list[FrameType], application: Application) -> int:
    return next((index for index, frame in enumerate(frames) if application.owns_frame(frame)), 0)
