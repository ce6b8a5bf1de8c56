"""The debugger in one process: it answers the host's calls, and turns the service's events into stops."""

from __future__ import annotations

from .. import capture, engine, frame_locals, guard, native
from ..capture import Scene
from ..events import Watch
from ..library import Application
from ..values import libraries
from ..values.mask import Mask
from ..values.messages import describe_exception
from ..values.variables import describe_special
from .breakpoints import Breakpoints
from .budget import PauseBudget
from .exceptions import ExceptionBreakpoints
from .step import Move, Step
from .stop_cause import StopCause
from .stops import Stops
from .threads import choose_thread, list_threads

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import FrameType
    from typing import Literal

    from ..events import Place
    from ..keepalive import Keepalive
    from ..protocol import (
        BreakpointBinding,
        BreakpointReport,
        DebuggerMethods,
        ExceptionBreakpoint,
        LineBreakpoint,
        PauseLimits,
        RawPage,
        RequestFilter,
        Resumption,
        ThreadsResultItem,
    )
    from ..wire import Wire


class Debugger:
    current: Debugger | None = None

    def __init__(
        self,
        wire: Wire,
        keepalive: Keepalive,
        roots: list[str],
        limits: PauseLimits,
        masked: bool,
        just_my_code: bool,
        requests: RequestFilter | None,
    ) -> None:
        self._requests = None
        if requests:
            from ..scope.watcher import Watcher

            self._requests = Watcher(requests)
        self.application = Application(roots, with_libraries=not just_my_code)
        self._events = engine.step_events(self.application)
        self.stops = Stops(wire, keepalive, self._events, self.application, PauseBudget(limits), masked)
        self._masked = masked
        self._breakpoints = Breakpoints(wire, masked, self._requests.request if self._requests else None)
        self._exceptions = ExceptionBreakpoints(self._breakpoints, self.application, self.stops.hold)

    def start(self) -> None:
        libraries.preload()
        self._events.start()
        if self._requests:
            self._requests.start_watching()
        self._watch()
        Debugger.current = self

    def methods(self) -> DebuggerMethods:
        return {
            "set_breakpoints": self._set_breakpoints,
            "skip_hits": self._breakpoints.skip_hits,
            "breakpoint_reports": self._breakpoint_reports,
            "threads": self._threads,
            "pause": self._pause,
            "cancel_step": self.stops.cancel_step,
            "drain": self.stops.drain,
            "resume": self._resume,
            "variables": self._variables,
            "evaluate": self._evaluate,
            "complete": self._complete,
        }

    def tick(self) -> None:
        self.stops.tick()
        self._events.tick()
        if self._requests:
            self._requests.keep_watching()
        self._breakpoints.report_counts()
        if self._breakpoints.drop_switched_off():
            self._watch()

    def off(self) -> None:
        if Debugger.current is self:
            Debugger.current = None
        try:
            self._events.close()
            if self._requests:
                self._requests.stop_watching()
            self._breakpoints.replace([])
            self._exceptions.update()
        finally:
            self.stops.off()

    def _set_breakpoints(self, breakpoints: list[LineBreakpoint | ExceptionBreakpoint]) -> list[BreakpointBinding]:
        bindings = self._breakpoints.replace(breakpoints)
        self._watch()
        return bindings

    def _watch(self) -> None:
        on_raise, on_unwind = self._exceptions.update()
        self._events.watch(Watch(self._breakpoints.by_place, self._on_line, on_raise, on_unwind, self._on_leave))

    def _breakpoint_reports(self) -> list[BreakpointReport]:
        return self._breakpoints.reports(self._events.blind_spots())

    def _threads(self) -> list[ThreadsResultItem]:
        return list_threads(self.application)

    def _pause(self, thread: int | None) -> int:
        ident, calls = choose_thread(thread, self.application, self.stops.held_threads())
        self.stops.begin_step(ident, Step("pause"), [code for code, _ in calls])
        return ident

    def _resume(self, stop: int, how: Resumption, into_libraries: bool, until: int | None) -> None:
        self.stops.held(stop).release(Move(how, into_libraries, until))

    def _variables(
        self,
        stop: int,
        frame: int,
        scope: Literal["locals", "globals"],
        ref: int | None,
        start: int,
        count: int,
        masked: bool,
    ) -> RawPage:
        return self.stops.held(stop).variables(frame, scope, ref, start, count, masked)

    def _evaluate(self, stop: int, ticket: int, frame: int, expression: str, timeout: float, masked: bool) -> None:
        self.stops.held(stop).evaluate(ticket, frame, expression, timeout, masked)

    def _complete(self, stop: int, frame: int, text: str) -> list[str]:
        return self.stops.held(stop).complete(frame, text)

    # The rest runs on the service's threads.

    def _on_line(self, frame: FrameType, place: Place | None) -> None:
        hits = self._breakpoints.hit_at(frame, place) if place else {}
        step = self.stops.steps.get(native.get_ident())
        ended = step if step and step.ends_at(frame) else None
        if hits or ended:
            reason = ended.reason if ended and not hits else "breakpoint"
            frames = capture.service_stack(frame)
            focus = capture.first_in_application(frames, self.application) if reason == "pause" else 0
            self.stops.hold(StopCause(reason, Scene(frames, focus), hits, ended is not None))

    def _on_leave(self, frame: FrameType, has_returned: bool, value: object) -> None:
        step = self.stops.steps.get(native.get_ident())
        is_result = has_returned and step is not None and step.began_in(frame)
        if step and is_result:  # as text, since the step may go on and must not keep the value alive
            mask = Mask(frame_locals.variables(frame).items())
            step.returned = describe_special(frame.f_code.co_name, value, None, mask, self._masked)
        elif step and step.began_in(frame):
            is_known = issubclass(type(value), BaseException)  # before Python 3.12 the exception is not given
            scopes = [frame_locals.variables(frame)]
            what = describe_exception(value, self._masked, scopes) if is_known else "an exception"  # type: ignore[arg-type]
            step.unwound = f"{frame.f_code.co_name} raised {what}"
        if step and step.ends_on_leaving(frame, has_returned):
            cause = StopCause(step.reason, Scene(capture.service_stack(frame.f_back)), {}, True)
            cause.returned = [value] if is_result else []
            self.stops.hold(cause)


@guard.guarded
def post_mortem(_: FrameType, error: BaseException) -> None:
    """Holds the calling thread on the frames that an exception has left, whatever breakpoints are set."""
    debugger = Debugger.current
    if debugger and (cause := StopCause.after(error, error.__traceback__, debugger.application)):
        debugger.stops.hold(cause)
