"""The threads that are held or being stepped. Only the thread that hits is held, and never past its deadline."""

from __future__ import annotations

import itertools
import os
import sys
import time

from .. import capture, native
from .evaluation import not_stopped
from .hold import Hold
from .scopes import Scopes
from .step import StepFromStop
from .termination import Termination

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import CodeType

    from ..events import StepEvents
    from ..keepalive import Keepalive
    from ..process import Application
    from ..wire import Wire
    from .budget import PauseBudget
    from .occasion import Occasion
    from .step import Step

STEPS = ("over", "in", "out")


class Stops:
    def __init__(
        self,
        wire: Wire,
        keepalive: Keepalive,
        events: StepEvents,
        application: Application,
        budget: PauseBudget,
        masked: bool,
    ) -> None:
        self._wire, self._keepalive, self._events = wire, keepalive, events
        self._application, self._budget, self._masked = application, budget, masked
        self._holds: dict[int, Hold] = {}
        self.steps: dict[int, Step] = {}
        self._numbers = itertools.count(1)
        self._termination = Termination()
        self._pid = os.getpid()
        self._is_over: str | None = None  # once no thread may be held: how those that were are to go on

    def held(self, stop: int) -> Hold:
        if hold := self._holds.get(stop):
            return hold
        raise not_stopped()

    def held_threads(self) -> set[int]:
        return {hold.ident for hold in list(self._holds.values())}

    def begin_step(self, ident: int, step: Step, stack: list[CodeType]) -> None:
        self.steps[ident] = step
        self._events.follow(ident, stack, step.enters_libraries)

    def cancel_step(self, thread: int) -> None:
        self._events.unfollow(thread)
        self.steps.pop(thread, None)

    def tick(self) -> None:
        self._keepalive.report(paused=bool(self._holds))
        if self._termination.check(go_on=bool(self._holds)):
            self.drain()
            self._termination.resend()
        elif self._holds and not self._is_over:
            self._termination.listen()
        for hold in list(self._holds.values()):
            hold.tick()
        for ident, step in list(self.steps.items()):
            if step.is_over(native.on_every_frame(id).get(ident, [])) and self.steps.get(ident) is step:
                self.cancel_step(ident)
                self._wire.send(event="ran_on", thread=ident, why="left")

    def drain(self) -> None:
        """The service has been told to stop, and must finish its requests before it is killed."""
        if not self._is_over:
            self._wire.send(event="draining")
            self._let_all_go("shutdown")

    def off(self) -> None:
        self._let_all_go("continue")
        self._stop_listening()

    def _stop_listening(self) -> None:
        if self._termination.check(go_on=False):
            self._termination.resend()

    def _let_all_go(self, how: str) -> None:
        self._is_over = how
        for ident in list(self.steps):
            self.cancel_step(ident)
        for hold in list(self._holds.values()):
            hold.abort(how)

    # The rest runs on the service's threads.

    def hold(self, occasion: Occasion) -> None:
        """Nobody could resume it in a child that was forked with no hooks run, or in an interpreter that is ending."""
        if self._is_over or os.getpid() != self._pid or sys.is_finalizing():
            return
        ident = native.get_ident()
        step = self.steps.get(ident)
        self.cancel_step(ident)
        since = (step and step.held_since) or time.monotonic()
        grant = self._budget.grant(occasion.frames, since, len(self._holds))
        if grant is None:
            self._wire.send(event="ran_on", thread=ident, why="probe")
            return
        hold = Hold(next(self._numbers), occasion.frames, step.scopes if step else Scopes(), grant, self._wire)
        how = "raised"  # what the service's signal handlers raise in the wait is the service's to catch
        try:
            self._holds[hold.number] = hold
            self._announce(hold, occasion)
            how = self._is_over or hold.wait()  # checked after the hold is listed, so that it cannot be missed
        finally:
            self._holds.pop(hold.number, None)
            self._resume(hold, how, step)

    def _announce(self, hold: Hold, occasion: Occasion) -> None:
        frames, application = occasion.frames, self._application
        focus = capture.first_in_application(frames, application) if occasion.may_be_in_library else 0
        details = capture.capture(
            frames,
            application,
            self._masked,
            focus,
            hold.handles,
            occasion.error,
            occasion.lines,
            hold.scopes.variables,
        )
        if not self._is_over:
            self._termination.listen()
        self._keepalive.report(paused=True)
        self._wire.send(
            event="stopped",
            stop=hold.number,
            thread=hold.ident,
            reason=occasion.reason,
            breakpoints=list(occasion.hits),
            hits=occasion.hits,
            stepped=occasion.is_due,
            capture=details,
            **hold.grant.describe(),
        )

    def _resume(self, hold: Hold, how: str, interrupted: Step | None) -> None:
        frames, scopes = hold.frames, hold.scopes
        hold.end()
        if self._is_over == "continue":  # this thread may have begun to listen just after `off`
            self._stop_listening()
        self._budget.settle(hold.grant)
        if how in ("expired", "raised", "shutdown"):
            self._wire.send(event="expired", stop=hold.number, why=how)
        step = interrupted if how == "ignore" else None
        if how in STEPS:
            step = StepFromStop(how, frames, scopes, self._application, hold.grant.since)
        if step and not self._is_over:
            self.begin_step(hold.ident, step, [frame.f_code for frame in frames])
