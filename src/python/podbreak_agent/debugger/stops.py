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
from .sigterm import SigtermWatcher
from .step import StepFromStop

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import CodeType

    from ..events import StepEvents
    from ..keepalive import Keepalive
    from ..library import Application
    from ..protocol import Resumption
    from ..wire import Wire
    from .budget import PauseBudget
    from .hold import HoldEnd
    from .step import Step
    from .stop_cause import StopCause

STEPS: tuple[Resumption, ...] = ("over", "in", "out")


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
        self._sigterm = SigtermWatcher()
        self._pid = os.getpid()
        self._final_end: HoldEnd | None = None  # set once no thread may be held any more; says how held ones go on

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
        if self._sigterm.check(keep_listening=bool(self._holds)):
            self.drain()
            self._sigterm.resend()
        elif self._holds and not self._final_end:
            self._sigterm.listen()
        for hold in list(self._holds.values()):
            hold.tick()
        for ident, step in list(self.steps.items()):
            if step.is_over(native.on_every_frame(id).get(ident, [])) and self.steps.get(ident) is step:
                self.cancel_step(ident)
                self._wire.send({"event": "ran_on", "thread": ident, "why": "left"})

    def drain(self) -> None:
        """Releases every thread, because the service has been told to stop and must finish its requests."""
        if not self._final_end:
            self._wire.send({"event": "draining"})
            self._release_all("shutdown")

    def off(self) -> None:
        self._release_all("continue")
        self._stop_listening()

    def _stop_listening(self) -> None:
        if self._sigterm.check(keep_listening=False):
            self._sigterm.resend()

    def _release_all(self, how: HoldEnd) -> None:
        self._final_end = how
        for ident in list(self.steps):
            self.cancel_step(ident)
        for hold in list(self._holds.values()):
            hold.abort(how)

    # The rest runs on the service's threads.

    def hold(self, cause: StopCause) -> None:
        """Holds the calling thread until the host resumes it or its deadline passes.

        It does nothing in a child that was forked without the fork hooks, or while the interpreter shuts down, since
        nothing could resume the thread there.
        """
        if self._final_end or os.getpid() != self._pid or sys.is_finalizing():
            return
        ident = native.get_ident()
        step = self.steps.get(ident)
        self.cancel_step(ident)
        since = (step and step.held_since) or time.monotonic()
        allowance = self._budget.grant(cause.frames, since, len(self._holds))
        if allowance is None:
            self._wire.send({"event": "ran_on", "thread": ident, "why": "liveness"})
            return
        hold = Hold(next(self._numbers), cause.frames, step.scopes if step else Scopes(), allowance, self._wire)
        how: HoldEnd = "raised"  # stays so if one of the service's signal handlers raises during the wait
        try:
            self._holds[hold.number] = hold
            self._announce(hold, cause)
            how = self._final_end or hold.wait()  # checked after the hold is listed, so a release is not missed
        finally:
            self._holds.pop(hold.number, None)
            self._resume(hold, how, step)

    def _announce(self, hold: Hold, cause: StopCause) -> None:
        frames, application = cause.frames, self._application
        focus = capture.first_in_application(frames, application) if cause.may_be_in_library else 0
        details = capture.capture(
            frames,
            application,
            self._masked,
            focus,
            hold.handles,
            cause.error,
            cause.lines,
            hold.scopes.variables,
        )
        if not self._final_end:
            self._sigterm.listen()
        self._keepalive.report(paused=True)
        allowance = hold.allowance
        self._wire.send(
            {
                "event": "stopped",
                "stop": hold.number,
                "thread": hold.ident,
                "reason": cause.reason,
                "breakpoints": list(cause.hits),
                "hits": cause.hits,
                "stepped": cause.is_unconditional,
                "capture": details,
                "resumes_in": allowance.deadline - time.monotonic(),
                "cause": allowance.cause,
                "overridden": allowance.overridden,
                "blocks_worker": allowance.blocks_worker,
            }
        )

    def _resume(self, hold: Hold, how: HoldEnd, interrupted: Step | None) -> None:
        frames, scopes = hold.frames, hold.scopes
        hold.end()
        if self._final_end == "continue":  # this thread may have begun to listen for SIGTERM just after `off`
            self._stop_listening()
        self._budget.settle(hold.allowance)
        if how in ("expired", "raised", "shutdown"):
            self._wire.send({"event": "expired", "stop": hold.number, "why": how})
        step = interrupted if how == "ignore" else None
        if how in STEPS:
            step = StepFromStop(how, frames, scopes, self._application, hold.allowance.since)
        if step and not self._final_end:
            self.begin_step(hold.ident, step, [frame.f_code for frame in frames])
