"""A stack with the locals of one of its frames, for stops and snapshots alike."""

from __future__ import annotations

from . import frame_locals, native
from .values.render import exception_message, type_name
from .values.variables import list_scope

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from types import CodeType, FrameType

    from .library import Application
    from .protocol import RawCapture, RawFrame
    from .values.variables import Handles

MAX_FRAMES = 200


def service_stack(top: FrameType | None) -> list[FrameType]:
    return [frame for frame in native.stack(top) if not native.is_own(frame.f_code)]


def describe_call(code: CodeType, line: int | None) -> RawFrame:
    return {"name": code.co_name, "file": code.co_filename, "line": line or 0}


def capture(
    frames: list[FrameType],
    application: Application,
    masked: bool,
    focus: int = 0,
    handles: Handles | None = None,
    error: BaseException | None = None,
    lines: dict[FrameType, int] | None = None,
    variables: Callable[[FrameType], dict[str, object]] = frame_locals.variables,
) -> RawCapture:
    """Describes the frames, with the locals of `frames[focus]`.

    For frames that an exception has ended, `lines` has the line at which it left each one.
    """
    scopes = (variables(frames[index]) for index in sorted({0, focus}))
    return {
        "frames": [
            {
                **describe_call(frame.f_code, (lines or {}).get(frame) or frame.f_lineno),
                "library": not application.owns_frame(frame),
            }
            for frame in frames[: focus + MAX_FRAMES]
        ],
        "focus": focus,
        "locals": list_scope(variables(frames[focus]), handles, masked=masked),
        "exception": (
            None if error is None else {"type": type_name(error), "message": exception_message(error, masked, scopes)}
        ),
    }


def first_in_application(frames: list[FrameType], application: Application) -> int:
    return next((index for index, frame in enumerate(frames) if application.owns_frame(frame)), 0)
