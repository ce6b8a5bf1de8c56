"""Why a thread is about to be held."""

from __future__ import annotations

from .. import capture, native, raising

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import FrameType, TracebackType

    from ..protocol import StopReason


class StopCause:
    def __init__(
        self,
        reason: StopReason,
        frames: list[FrameType],
        hits: dict[str, int],
        is_unconditional: bool,
        error: BaseException | None = None,
        lines: dict[FrameType, int] | None = None,
    ) -> None:
        self.reason = reason
        self.frames = frames
        self.hits = hits  # hit numbers by breakpoint id; the host applies hit conditions, and may ignore the stop
        self.is_unconditional = is_unconditional  # true if the stop stands even when no hit condition is met
        self.error = error
        self.lines = lines  # for frames that the error has ended, the line at which it left each

    @staticmethod
    def after(error: BaseException, traceback: TracebackType | None) -> StopCause | None:
        """A post-mortem stop. Its stack is the frames that the exception has ended, and then their callers."""
        left = {frame: line for frame, line in raising.passed_through(traceback) if not native.is_own(frame.f_code)}
        if not left:
            return None
        frames = [*reversed(left), *capture.service_stack(next(iter(left)).f_back)]
        return StopCause("exception", frames, {}, True, error, left)

    @property
    def may_be_in_library(self) -> bool:
        """Whether the thread may be in library code, so that the stop should show the application's innermost frame."""
        return self.reason in ("pause", "exception")
