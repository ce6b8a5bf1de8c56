"""The threads that are held or being stepped. Only the thread that hits is held, and never past its deadline."""

from __future__ import annotations

import itertools
import os
import sys
import time

from .. import capture, native
from ..values.variables import describe_special
from .evaluation import not_stopped
from .hold import Hold
from .scopes import Scopes
from .sigterm import SigtermWatcher
from .step import Move, StepFromStop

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
RUN_ON = Move("continue", False, None)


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
            self._wire.flush()  # a released thread can end the process at once
            self._release_all("shutdown")

    def off(self) -> None:
        self._release_all(RUN_ON)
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
        nothing could resume the thread there. Nor does it on a thread that is held already, where an evaluation has
        switched to a greenlet.
        """
        ident, frames = native.get_ident(), cause.scene.frames
        if self._final_end or os.getpid() != self._pid or sys.is_finalizing() or ident in self.held_threads():
            return
        step = self.steps.get(ident)
        self.cancel_step(ident)
        since = (step and step.held_since) or time.monotonic()
        allowance = self._budget.grant(frames, since, len(self._holds))
        if allowance is None:
            self._wire.send({"event": "ran_on", "thread": ident, "why": "liveness"})
            return
        hold = Hold(next(self._numbers), frames, step.scopes if step else Scopes(), allowance, self._wire)
        how: HoldEnd = "raised"  # stays so if one of the service's signal handlers raises during the wait
        try:
            self._holds[hold.number] = hold
            self._announce(hold, cause, step)
            how = self._final_end or hold.wait()  # checked after the hold is listed, so a release is not missed
        finally:
            self._holds.pop(hold.number, None)
            self._resume(hold, how, step, cause)

    def _announce(self, hold: Hold, cause: StopCause, step: Step | None) -> None:
        scene, scopes, handles, masked = cause.scene, hold.scopes, hold.handles, self._masked
        details, mask = capture.capture(
            scene,
            self._application,
            masked,
            handles=handles,
            variables=scopes.variables,
            with_callers=cause.reason != "step",
        )
        returned, raised = step and step.returned, None
        if returned and cause.returned:
            scopes.of_stop["__return__"] = cause.returned[0]
            expandable = describe_special(returned["name"], cause.returned.pop(), handles, mask, masked)
            returned = returned if "redacted" in returned else expandable  # the caller may not know that secret
        if scene.error is not None:
            scopes.of_stop["__exception__"] = scene.error
            raised = describe_special("__exception__", scene.error, handles, mask, masked)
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
                "returned": returned or None,
                "unwound": step.unwound if step else None,
                "raised": raised,
                "resumes_in": allowance.deadline - time.monotonic(),
                "cause": allowance.cause,
                "overridden": allowance.overridden,
                "blocks_worker": allowance.blocks_worker,
            }
        )

    def _resume(self, hold: Hold, how: HoldEnd, interrupted: Step | None, cause: StopCause) -> None:
        frames, scopes = hold.frames, hold.scopes
        hold.end()
        if self._final_end is RUN_ON:  # this thread may have begun to listen for SIGTERM just after `off`
            self._stop_listening()
        self._budget.settle(hold.allowance)
        if isinstance(how, str):
            self._wire.send({"event": "expired", "stop": hold.number, "why": how})
            return
        step = interrupted if how.kind == "ignore" else None
        if how.kind in STEPS:
            # A step from an exception that a library has just raised starts in the frame that the user was shown.
            is_live = cause.reason == "exception" and not cause.scene.lines and not how.into_libraries
            start = frames[cause.scene.focus :] if is_live else frames
            step = StepFromStop(how, start, scopes, self._application, hold.allowance.since)
        if step and not self._final_end:
            self.begin_step(hold.ident, step, [frame.f_code for frame in frames])
