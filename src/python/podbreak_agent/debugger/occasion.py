from __future__ import annotations

from types import FrameType, TracebackType
from typing import NamedTuple

from .. import capture, native, raising


class Occasion(NamedTuple):
    """Why a thread is about to be held."""

    reason: str  # breakpoint, step, pause, entry or exception
    frames: list[FrameType]
    hits: list[str]  # the host counts them, and may have the stop ignored
    is_due: bool  # whatever the host makes of the hits
    error: BaseException | None = None
    lines: dict[FrameType, int] | None = None  # where the error left frames that have ended

    @staticmethod
    def after(error: BaseException, traceback: TracebackType | None) -> Occasion | None:
        """The frames that an exception has left, then their callers."""
        left = {frame: line for frame, line in raising.passed_through(traceback) if not native.is_own(frame)}
        if not left:
            return None
        frames = [*reversed(left), *capture.service_stack(next(iter(left)).f_back)]
        return Occasion("exception", frames, [], True, error, left)

    @property
    def may_be_in_library(self) -> bool:
        """Then the first frame of the application is the one to show."""
        return self.reason in ("pause", "exception")
