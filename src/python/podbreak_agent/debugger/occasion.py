"""Why a thread is about to be held."""

from __future__ import annotations

from .. import capture, native, raising

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import FrameType, TracebackType


class Occasion:
    def __init__(
        self,
        reason: str,
        frames: list[FrameType],
        hits: dict[str, int],
        is_due: bool,
        error: BaseException | None = None,
        lines: dict[FrameType, int] | None = None,
    ) -> None:
        self.reason = reason  # breakpoint, step, pause, entry or exception
        self.frames = frames
        self.hits = hits  # ordinals by breakpoint; the host counts them, and may have the stop ignored
        self.is_due = is_due  # whatever the host makes of the hits
        self.error = error
        self.lines = lines  # where the error left frames that have ended

    @staticmethod
    def after(error: BaseException, traceback: TracebackType | None) -> Occasion | None:
        """The frames that an exception has left, then their callers."""
        left = {frame: line for frame, line in raising.passed_through(traceback) if not native.is_own(frame.f_code)}
        if not left:
            return None
        frames = [*reversed(left), *capture.service_stack(next(iter(left)).f_back)]
        return Occasion("exception", frames, {}, True, error, left)

    @property
    def may_be_in_library(self) -> bool:
        """Then the first frame of the application is the one to show."""
        return self.reason in ("pause", "exception")
