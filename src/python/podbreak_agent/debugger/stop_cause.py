"""Why a thread is about to be held."""

from __future__ import annotations

from .. import capture, native, raising
from ..capture import Scene

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import TracebackType

    from ..library import Application
    from ..protocol import StopReason


class StopCause:
    def __init__(self, reason: StopReason, scene: Scene, hits: dict[str, int], is_unconditional: bool) -> None:
        self.reason, self.scene = reason, scene
        self.hits = hits  # hit numbers by breakpoint id; the host applies hit conditions, and may ignore the stop
        self.is_unconditional = is_unconditional  # true if the stop stands even when no hit condition is met
        self.returned: list[object] = []  # the value, if the stop is at a function's return

    @staticmethod
    def after(error: BaseException, traceback: TracebackType | None, application: Application) -> StopCause | None:
        """A post-mortem stop. Its stack is the frames that the exception has ended, and then their callers."""
        left = {frame: line for frame, line in raising.passed_through(traceback) if not native.is_own(frame.f_code)}
        if not left:
            return None
        frames = [*reversed(left), *capture.service_stack(next(iter(left)).f_back)]
        focus = capture.first_in_application(frames, application)
        return StopCause("exception", Scene(frames, focus, error, traceback, left), {}, True)
