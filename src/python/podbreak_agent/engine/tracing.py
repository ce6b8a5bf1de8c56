"""Python 3.9 to 3.11: feeds pydevd's engine with the lines that the agent's trace function reports."""

from __future__ import annotations

import time

from .. import guard, native
from ..events import StepEvents, tracing
from ..events.traced import TracedEvents
from . import private
from .settings import NO_STEP, SETTLE_S, STEP_INTO, STEP_INTO_MY_CODE, Settings, Thread

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import CodeType, FrameType
    from typing import Any

    from ..events import Place, Watch
    from ..library import Application

MAX_CACHED = 10_000

pydevd = private.load("_pydevd_bundle.pydevd_trace_dispatch_regular")
private.require(pydevd, "ThreadTracer")


class _Frame:
    """A copy of a frame for pydevd, which would set `f_trace` on the real one, where other tracers find it."""

    __slots__ = ("f_back", "f_code", "f_lineno", "f_trace")

    def __init__(self, frame: FrameType) -> None:
        self.f_code, self.f_lineno, self.f_back = frame.f_code, frame.f_lineno, None


class EngineEvents(TracedEvents, StepEvents):
    def __init__(self, application: Application) -> None:
        super().__init__()
        self._settings = Settings(application)
        self._followed = self._settings.followed
        self._settle_at: float | None = None
        self._skips: dict[Any, int] = {}  # pydevd's cache of the code and the lines that have no breakpoint

    def start(self) -> None:
        tracing.require_free()

    def watch(self, watch: Watch) -> None:
        self._settings.set_places(watch)
        self._skips, self._settle_at = {}, time.monotonic() + SETTLE_S
        super().watch(watch)

    def follow(self, ident: int, stack: list[CodeType], in_libraries: bool) -> None:
        self._followed[ident] = STEP_INTO if in_libraries else STEP_INTO_MY_CODE
        self._trace(True)

    def unfollow(self, ident: int) -> None:
        self._followed.pop(ident, None)

    def tick(self) -> None:
        super().tick()
        if len(self._skips) > MAX_CACHED:
            self._skips = {}
        if self._settle_at is not None and time.monotonic() > self._settle_at:
            self._skips, self._settle_at = {}, None
            if self.traces:
                tracing.refresh()

    def close(self) -> None:
        self._settings.pydb_disposed = True
        self._followed.clear()
        super().close()
        self._skips = {}

    def _trace(self, is_needed: bool) -> None:
        """Tracing slows all code, so it starts with the first breakpoint or pause. It then stays on for later steps."""
        super()._trace(is_needed or self.traces)

    # The rest runs on the service's threads.

    def wants_lines(self, frame: FrameType) -> bool:
        if self._followed and native.get_ident() in self._followed:
            return not native.is_own(frame.f_code)
        if self._raised and frame in self._raised:
            return True
        code = frame.f_code
        return bool(self._watch.in_file_of(code)) and self._skips.get(code) != 0

    def wants_leaves(self) -> bool:
        return bool(self._followed or self._raised)

    def on_leave(self, frame: FrameType, has_returned: bool, is_unwinding: bool, value: object) -> None:
        super().on_leave(frame, has_returned, is_unwinding, value)
        if (has_returned or is_unwinding) and native.get_ident() in self._followed:
            guard.visit(self._watch.on_leave, frame, has_returned, value)

    def _line(self, frame: FrameType) -> None:
        watch = self._watch
        place = watch.in_file_of(frame.f_code).get(frame.f_lineno)
        if place in self._settings.confirmed or self._would_stop(frame, place):
            guard.visit(watch.on_line, frame, place)

    def _would_stop(self, frame: FrameType, place: Place | None) -> bool:
        step = self._followed.get(native.get_ident(), NO_STEP)
        if step == NO_STEP and place is None and frame.f_code in self._skips:
            return False  # the engine has seen this code
        thread = Thread(step)
        pydevd.ThreadTracer((self._settings, thread, thread.info, {}, self._skips))(_Frame(frame), "line", None)
        if thread.is_due and place:
            self._settings.confirmed.add(place)
        return thread.is_due
