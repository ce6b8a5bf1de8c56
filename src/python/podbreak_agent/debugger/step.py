"""Where a step ends. It is decided by frames, so other requests on the same event loop never end one."""

from __future__ import annotations

from .. import greenlets, lines, native
from .scopes import Scopes

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import FrameType

    from ..library import Application
    from ..protocol import RawVariable, Resumption, StopReason


class Step:
    """A step that ends at the thread's next line, as a pause does. The stop is reported with `reason`."""

    def __init__(self, reason: StopReason, enters_libraries: bool = True, held_since: float | None = None) -> None:
        self.reason, self.enters_libraries, self.held_since = reason, enters_libraries, held_since
        self.scopes = Scopes()
        self.returned: RawVariable | None = None  # what the function that it began in has returned, under its name
        self.unwound: str | None = None  # or a sentence on the exception that has ended that function

    def began_in(self, frame: FrameType) -> bool:
        return False

    def ends_at(self, frame: FrameType) -> bool:
        return True

    def ends_on_leaving(self, frame: FrameType, has_returned: bool) -> bool:
        """Called as a frame ends. Returns whether the step stops in that frame's caller."""
        return False

    def is_over(self, frames: list[int]) -> bool:
        """Whether the step can no longer reach a stop. `frames` has the ids of the frames that are on its thread."""
        return not frames


class Move:
    """How the host wants a thread to go on. With `until`, a step over passes the lines before that one."""

    def __init__(self, kind: Resumption, into_libraries: bool, until: int | None) -> None:
        self.kind, self.into_libraries, self.until = kind, into_libraries, until or 0


class StepFromStop(Step):
    """A step over, in or out from a stop. Create it on the thread that steps."""

    def __init__(
        self, move: Move, frames: list[FrameType], scopes: Scopes, application: Application, held_since: float
    ) -> None:
        super().__init__("step", move.into_libraries or not application.owns_frame(frames[0]), held_since)
        self.scopes, self._kind, self._until, self._owns = scopes, move.kind, move.until, application.owns_frame
        self._origin = {frame for frame in frames if self._may_stop_in(frame)}
        self._top: FrameType | None = frames[0]
        self._greenlet = greenlets.current()

    def began_in(self, frame: FrameType) -> bool:
        return frame is self._top

    def ends_at(self, frame: FrameType) -> bool:
        if self._kind == "in":
            return frame.f_code.co_name != lines.ANNOTATIONS and not self._origin.isdisjoint(native.stack(frame))
        is_passed = frame is self._top and (self._kind == "out" or frame.f_lineno < self._until)
        return frame in self._origin and not is_passed

    def ends_on_leaving(self, frame: FrameType, has_returned: bool) -> bool:
        """Also drops the reference to the frame, which would otherwise keep its locals alive."""
        if frame not in self._origin:
            return False
        self._origin.discard(frame)
        self.scopes.forget(frame)
        self._top = None if frame is self._top else self._top
        return has_returned and frame.f_back is not None and self._may_stop_in(frame.f_back)

    def is_over(self, frames: list[int]) -> bool:
        """True once every frame that the step began in has finished, so that it does not stop the next request."""
        if self._greenlet:  # false once it has ended
            if waits_at := self._greenlet.gr_frame:
                frames = list(map(id, native.stack(waits_at)))
            elif self._greenlet.parent is not None:
                return False  # the greenlet is running, and `frames` may have been read while another one ran
        origin = list(self._origin)
        return set(frames).isdisjoint(map(id, origin)) and not any(map(lines.is_suspended, origin))

    def _may_stop_in(self, frame: FrameType) -> bool:
        name = frame.f_code.co_filename
        return not name.startswith((native.OWN_FILES, "<frozen ")) and (self.enters_libraries or self._owns(frame))
