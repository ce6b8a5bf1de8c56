"""A session in one process: it takes the host's calls, and turns the service's events into stops."""

from __future__ import annotations

from .. import capture, engine, guard, native
from ..events import Watch
from ..process import Application
from .breakpoints import Breakpoints
from .budget import PauseBudget
from .exceptions import ExceptionBreakpoints
from .occasion import Occasion
from .step import Step
from .stops import Stops
from .threads import choose_thread, list_threads

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from types import FrameType
    from typing import Any

    from ..events import Place
    from ..keepalive import Keepalive
    from ..wire import Wire


class Debugger:
    current: Debugger | None = None

    def __init__(
        self,
        wire: Wire,
        keepalive: Keepalive,
        roots: list[str],
        limits: dict[str, Any],
        masked: bool,
        just_my_code: bool,
    ) -> None:
        self.application = Application(roots, with_libraries=not just_my_code)
        self._events = engine.step_events(self.application)
        self.stops = Stops(wire, keepalive, self._events, self.application, PauseBudget(**limits), masked)
        self._breakpoints = Breakpoints(wire, masked)
        self._exceptions = ExceptionBreakpoints(self._breakpoints, self.application, self.stops.hold)

    def start(self) -> None:
        self._events.start()
        self._watch()
        Debugger.current = self

    def methods(self) -> dict[str, Callable[..., object]]:
        stops = self.stops
        return {
            "breakpoints": self._replace_breakpoints,
            "allow": self._breakpoints.allow,
            "report": lambda: self._breakpoints.report(self._events.blind_spots()),
            "threads": lambda: list_threads(self.application),
            "pause": self._pause,
            "cancel": stops.cancel_step,
            "drain": stops.drain,
            "resume": lambda stop, how: stops.held(stop).release(how),
            "variables": lambda stop, **which: stops.held(stop).variables(**which),
            "evaluate": lambda stop, **what: stops.held(stop).evaluate(**what),
        }

    def tick(self) -> None:
        self.stops.tick()
        self._events.tick()
        self._breakpoints.tell_counts()
        if self._breakpoints.drop_spent():
            self._watch()

    def off(self) -> None:
        if Debugger.current is self:
            Debugger.current = None
        try:
            self._events.close()
            self._breakpoints.replace([])
            self._exceptions.update()
        finally:
            self.stops.off()

    def _replace_breakpoints(self, breakpoints: list[dict[str, Any]]) -> object:
        bindings = self._breakpoints.replace(breakpoints)
        self._watch()
        return bindings

    def _watch(self) -> None:
        on_raise, on_unwind = self._exceptions.update()
        self._events.watch(Watch(self._breakpoints.by_place, self._on_line, on_raise, on_unwind, self._on_leave))

    def _pause(self, thread: int | None) -> int:
        ident, calls = choose_thread(thread, self.application, self.stops.held_threads())
        self.stops.begin_step(ident, Step("pause"), [code for code, _ in calls])
        return ident

    # The rest runs on the service's threads.

    def _on_line(self, frame: FrameType, place: Place | None) -> None:
        hits = self._breakpoints.hit_at(frame, place) if place else {}
        step = self.stops.steps.get(native.get_ident())
        if step and step.ends_at(frame):
            self.stops.hold(Occasion("breakpoint" if hits else step.reason, capture.service_stack(frame), hits, True))
        elif hits:
            self.stops.hold(Occasion("breakpoint", capture.service_stack(frame), hits, False))

    def _on_leave(self, frame: FrameType, has_returned: bool) -> None:
        step = self.stops.steps.get(native.get_ident())
        if step and step.ends_on_leaving(frame, has_returned):
            self.stops.hold(Occasion(step.reason, capture.service_stack(frame.f_back), {}, True))


@guard.guarded
def post_mortem(_: FrameType, error: BaseException) -> None:
    """Holds the calling thread on the frames that an exception has left, whatever breakpoints are set."""
    if Debugger.current and (occasion := Occasion.after(error, error.__traceback__)):
        Debugger.current.stops.hold(occasion)
