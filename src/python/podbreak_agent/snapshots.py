"""Captures a stack and its locals as the service runs past, with no debugger and no pause."""

from __future__ import annotations

import itertools
import time

from . import capture, events, raising, source
from .guard.budget import Budget
from .library import Application
from .trigger import LineTrigger, Trigger

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import FrameType, TracebackType

    from .events import Place
    from .protocol import RemoteLine, SnapshotReportResult
    from .wire import Wire


class Snapshots:
    def __init__(
        self,
        wire: Wire,
        name: str,
        roots: list[str],
        places: list[RemoteLine],
        exception: str | None,
        condition: str | None,
        hits: int,
        expires_in: float,
        masked: bool,
    ) -> None:
        self._wire, self._name, self._masked = wire, name, masked
        self._application, self._exception = Application(roots), exception or ""
        self._hits, self._tickets = hits, itertools.count(1)
        self._deadline = time.monotonic() + expires_in
        self._lines = [LineTrigger(source.compile_file(place["file"]), place["line"], condition) for place in places]
        self._by_place = {trigger.place: trigger for trigger in reversed(self._lines)}
        self._raises, self._first_frame = Trigger(condition), raising.FirstApplicationFrame(self._application)
        self._capturing = Budget()
        self._events, self._is_on = events.cheapest(), False

    def start(self) -> None:
        self._is_on = True
        self._events.start()
        self._events.watch(events.Watch(self._by_place, self._on_line, self._on_raise if self._exception else None))

    def tick(self) -> None:
        if not self._is_on:
            return
        self._events.tick()
        budgets = (self._capturing, self._raises.budget, *(trigger.budget for trigger in self._lines))
        if reason := next(filter(None, (budget.off_because for budget in budgets)), None):
            self._wire.send({"event": "snapshot_off", "probe": self._name, "reason": reason})
        if reason or time.monotonic() > self._deadline:
            self.off()

    def off(self) -> None:
        self._is_on, self._deadline = False, 0.0
        self._events.close()

    def report(self) -> SnapshotReportResult:
        return {
            "lines": [{"line": each.line, **self._by_place[each.place].report()} for each in self._lines],
            "raises": self._raises.tally(),
            "traces": self._events.traces,
            "blind_spots": self._events.blind_spots(),
        }

    # The rest runs on the service's threads.

    def _on_line(self, frame: FrameType, place: Place | None) -> None:
        trigger = place and self._by_place[place]
        if self._deadline and trigger and trigger.is_new_pass(frame) and trigger.fires(frame):
            self._capture_within_budget(frame, None)

    def _on_raise(self, frame: FrameType, error: BaseException, traceback: TracebackType | None) -> None:
        is_wanted = self._first_frame.is_at(frame, error, traceback) and raising.is_named(error, self._exception)
        if self._deadline and is_wanted and self._raises.fires(frame):
            self._capture_within_budget(frame, error)

    def _capture_within_budget(self, frame: FrameType, error: BaseException | None) -> None:
        if not self._capturing.is_low():  # otherwise a later hit is captured instead
            self._capturing.spend(self._capture, frame, error)

    def _capture(self, frame: FrameType, error: BaseException | None) -> None:
        taken = capture.capture(capture.service_stack(frame), self._application, self._masked, error=error)
        ticket = next(self._tickets)
        if ticket >= self._hits:
            self._deadline = 0.0
        if ticket <= self._hits:
            self._wire.send({"event": "captured", "probe": self._name, "capture": taken})
