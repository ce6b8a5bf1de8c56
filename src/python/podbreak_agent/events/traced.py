"""Python 3.9 to 3.11: events from the trace function, which slows every thread."""

from __future__ import annotations

import sys

from .. import guard
from . import LineEvents, tracing

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import FrameType, TracebackType

    from . import Watch


class TracedEvents(LineEvents, tracing.Subscriber):
    def __init__(self) -> None:
        super().__init__()
        self._is_closed = self._saw_other_tracer = False
        # The latest exception in each frame. The event for a frame that an exception ends does not name the exception.
        self._raised: dict[FrameType, tuple[BaseException, TracebackType | None]] = {}

    def watch(self, watch: Watch) -> None:
        self._watch, self.wants_exceptions = watch, bool(watch.on_raise or watch.on_unwind)
        self._trace(bool(watch.places) or self.wants_exceptions)

    def tick(self) -> None:
        if self.traces:
            tracing.tick()
            self._saw_other_tracer = self._saw_other_tracer or tracing.other_tracers() > 0

    def close(self) -> None:
        self._is_closed = True
        self._trace(False)
        super().close()

    def blind_spots(self) -> list[str]:
        other_tracer = ["Another tracer took over the trace function of a thread, which was then not watched."]
        return super().blind_spots() + (other_tracer if self._saw_other_tracer else [])

    def _trace(self, is_needed: bool) -> None:
        if is_needed and not self._is_closed:
            tracing.subscribe(self)
            self.traces = True
            tracing.refresh()
        if self._is_closed or not is_needed:  # it may have been closed meanwhile
            self.traces = False
            tracing.unsubscribe(self)
            self._raised.clear()

    # The rest runs on the service's threads.

    def wants_lines(self, frame: FrameType) -> bool:
        return bool(self._watch.in_file_of(frame.f_code)) or frame in self._raised

    def wants_leaves(self) -> bool:
        return bool(self._raised)

    def on_line(self, frame: FrameType) -> None:
        if frame in self._raised:
            self._follow_handling(frame)
        self._line(frame)

    def on_exception(self, frame: FrameType, error: BaseException, traceback: TracebackType | None) -> None:
        watch = self._watch
        if watch.on_unwind:
            self._raised[frame], frame.f_trace_lines = (error, traceback), True
        if watch.on_raise:
            guard.visit(watch.on_raise, frame, error, traceback)

    def on_leave(self, frame: FrameType, has_returned: bool, is_unwinding: bool, value: object) -> None:
        raised = self._raised.pop(frame, None)
        if raised and is_unwinding and (on_unwind := self._watch.on_unwind):
            guard.visit(on_unwind, frame, *raised)

    def _line(self, frame: FrameType) -> None:
        watch = self._watch
        if place := watch.in_file_of(frame.f_code).get(frame.f_lineno):
            guard.visit(watch.on_line, frame, place)

    def _follow_handling(self, frame: FrameType) -> None:
        """Tracks the exception that the frame is handling, which `finally` or a bare `raise` re-raises unreported."""
        _, error, traceback = sys.exc_info()
        if error is not None and traceback and traceback.tb_frame is frame:
            self._raised[frame] = error, traceback
        else:
            self._raised.pop(frame, None)
