"""Breakpoints, stops and steps. Only the thread that hits is held, and never past its deadline."""

from __future__ import annotations

import itertools
import time
from types import FrameType, TracebackType
from typing import Any, Callable

from .. import capture, native
from ..engine import Engine
from ..failure import Failure, record_fault
from ..keepalive import Keepalive
from ..process import Application
from ..wire import Wire
from .breakpoints import Breakpoints
from .budget import PauseBudget
from .exceptions import ExceptionBreakpoints
from .hold import Hold
from .occasion import Occasion
from .step import Step
from .threads import choose_thread, list_threads

STEPS = ("over", "in", "out")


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
        self._wire, self._keepalive, self._masked = wire, keepalive, masked
        self.application = Application(roots, with_libraries=not just_my_code)
        self._budget = PauseBudget(**limits)
        self._holds: dict[int, Hold] = {}
        self._steps: dict[int, Step] = {}
        self._hits: dict[int, list[str]] = {}
        self._unwinding: set[int] = set()  # threads that an exception is taking out of a stop
        self._stop_numbers = itertools.count(1)
        self._on = True
        self._engine = Engine(self.application, self._on_line, self._on_stop)
        self._exceptions = ExceptionBreakpoints(self._engine, self.application, self._stop_for)
        self._breakpoints = Breakpoints(
            self._engine,
            self._exceptions,
            lambda name, text: wire.send(event="logged", breakpoint=name, text=text),
            masked,
        )
        self.methods: dict[str, Callable[..., object]] = {
            "breakpoints": self._breakpoints.replace,
            "report": self._breakpoints.report,
            "threads": lambda: list_threads(self.application),
            "pause": self._pause,
            "cancel": self._cancel_step,
            "resume": lambda stop, how: self._hold(stop).release(how),
            "variables": lambda stop, **which: self._hold(stop).variables(**which),
            "evaluate": lambda stop, **what: self._hold(stop).evaluate(**what),
        }
        Debugger.current = self

    def tick(self) -> None:
        self._breakpoints.tick()
        self._keepalive.report(paused=bool(self._holds))
        for hold in list(self._holds.values()):
            hold.tick()
        for ident in list(self._unwinding):
            if not any(map(native.is_own, native.stack(native.service_frames().get(ident)))):
                self._unwinding.discard(ident)
                self._engine.retrace()
        for ident, step in list(self._steps.items()):
            if step.is_over(native.service_frames().get(ident)) and self._steps.get(ident) is step:
                self._cancel_step(ident)
                self._wire.send(event="ran_on", thread=ident, why="left")

    def off(self) -> None:
        self._on, Debugger.current = False, None
        try:
            self._engine.off()
            self._exceptions.unhook()
        finally:
            self._steps.clear()
            for hold in list(self._holds.values()):
                hold.abort()

    def _hold(self, stop: int) -> Hold:
        if hold := self._holds.get(stop):
            return hold
        raise Failure("NOT_STOPPED", "That thread has resumed.", "Wait for the next stop.")

    def _pause(self, thread: int | None) -> int:
        ident, top = choose_thread(thread, self.application, {hold.ident for hold in list(self._holds.values())})
        self.begin_step(ident, Step("pause", capture.service_stack(top), self.application, time.monotonic()))
        return ident

    def begin_step(self, ident: int, step: Step) -> None:
        self._steps[ident] = step
        self._engine.watch(ident, step.top, step.enters_libraries)

    def _cancel_step(self, thread: int) -> None:
        self._steps.pop(thread, None)
        self._engine.unwatch(thread)

    # The rest runs on the service's threads.

    def post_mortem(self, error: BaseException, traceback: TracebackType | None) -> None:
        """Holds the calling thread on the frames that an exception has left, whatever breakpoints are set."""
        self._stop_for(lambda: Occasion.after(error, traceback))

    def _on_line(self, frame: FrameType, place: object) -> bool:
        try:
            if hits := self._breakpoints.hit_by(frame, place):
                self._hits[native.get_ident()] = hits
            return bool(hits)
        except Exception:
            record_fault()
            return False

    def _on_stop(self, frame: FrameType, event: str) -> None:
        def occasion() -> Occasion | None:
            hits, step = self._hits.pop(native.get_ident(), []), self._steps.get(native.get_ident())
            ends_step = step is not None and step.ends_at(frame, event)
            if not hits and not ends_step:
                return None
            reason = "breakpoint" if hits else step.kind if step and step.kind not in STEPS else "step"
            return Occasion(reason, capture.service_stack(frame), hits, ends_step)

        self._stop_for(occasion)

    def _stop_for(self, find_occasion: Callable[[], Occasion | None]) -> None:
        step = self._steps.get(native.get_ident())
        try:
            occasion = find_occasion()
            hold = occasion and self._announce(occasion, step)
        except Exception:
            record_fault()
            return
        if not hold:
            return
        how = "raised"  # what the service's signal handlers raise in the wait is the service's to catch
        try:
            how = hold.wait() if self._on else "continue"  # checked after the hold is listed, so `off` cannot miss it
        finally:
            self._resume(hold, how, step)

    def _announce(self, occasion: Occasion, step: Step | None) -> Hold | None:
        ident, frames = native.get_ident(), occasion.frames
        self._cancel_step(ident)
        since = step.held_since if step and step.kind in STEPS else time.monotonic()
        grant = self._budget.grant(frames, since, len(self._holds))
        if grant is None:
            self._wire.send(event="ran_on", thread=ident, why="probe")
            return None

        hold = Hold(next(self._stop_numbers), ident, frames, grant, self._wire)
        focus = capture.first_in_application(frames, self.application) if occasion.may_be_in_library else 0
        details = capture.capture(
            frames, self.application, self._masked, focus, hold.handles, occasion.error, occasion.lines
        )
        self._holds[hold.number] = hold
        self._keepalive.report(paused=True)
        self._wire.send(
            event="stopped",
            stop=hold.number,
            thread=ident,
            reason=occasion.reason,
            breakpoints=occasion.hits,
            stepped=occasion.is_due,
            capture=details,
            **grant.describe(),
        )
        return hold

    def _resume(self, hold: Hold, how: str, interrupted_step: Step | None) -> None:
        del self._holds[hold.number]
        try:
            self._budget.settle(hold.grant)
            if how == "raised":
                self._unwinding.add(hold.ident)
            if how in ("expired", "raised"):
                self._wire.send(event="expired", stop=hold.number, raised=how == "raised")
            elif how in STEPS and self._on:
                self.begin_step(hold.ident, Step(how, hold.frames, self.application, hold.grant.since))
            elif how == "ignore" and interrupted_step and self._on:
                self.begin_step(hold.ident, interrupted_step)
            # Before 3.13, leaving a trace function writes this dictionary back, stale closure variables included.
            hold.frames[0].f_locals  # noqa: B018
        except Exception:
            record_fault()
