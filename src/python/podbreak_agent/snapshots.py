"""Captures a stack and its variables as the service runs past, with no debugger and no pause."""

from __future__ import annotations

import itertools
import sys
import time

from . import capture, events, native, raising, source, templates
from .capture import Scene
from .guard.budget import Budget
from .library import Application
from .paths import real_path
from .trigger import LineTrigger, Trigger
from .values import libraries
from .values.mask import Mask

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import FrameType, TracebackType

    from .events import Place
    from .failure_captures import FailureCaptures
    from .protocol import RawCapture, SnapshotReportResult, SnapshotSettings
    from .request_captures import RequestCaptures
    from .scope.request import Request
    from .wire import Wire

# A library often raises an error deep down, and then a fuller one further up, which may reach the application. So the
# capture of a library's error waits this long, and is dropped if one of its callers raises the same kind meanwhile.
WAIT_S = 0.25
SPARE_WAITING = 8  # how many more captures may wait than there are hits wanted


class _Waiting:
    def __init__(self, taken: RawCapture, frame: FrameType, request: Request | None) -> None:
        self.taken, self.until, self.request = taken, time.monotonic() + WAIT_S, request
        if request:
            request.needs_description = True
        self.callers = set(map(_identity, native.stack(frame.f_back)))


def _identity(frame: FrameType) -> tuple[int, int]:
    """Identifies a frame without referring to it, which would keep its variables alive."""
    return id(frame), id(frame.f_code)


class Snapshots:
    def __init__(self, wire: Wire, name: str, settings: SnapshotSettings) -> None:
        self._wire, self._name, self._settings = wire, name, settings
        self._application, self._exception = Application(settings["roots"]), settings["exception"] or ""
        self._sent, self._deadline = itertools.count(1), time.monotonic() + settings["expires_in"]
        self._requests, self._failures = self._watchers()
        condition, admits = settings["condition"], self._requests.admits if self._requests else None
        self._lines = [
            LineTrigger(source.compile_file(place["file"]), place["line"], condition, admits)
            for place in settings["places"]
        ]
        self._by_place = {trigger.place: trigger for trigger in reversed(self._lines)}
        self._raises, self._first_frame = Trigger(condition, admits), raising.FirstApplicationFrame(self._application)
        self._library_raises = Trigger(condition, admits)
        self._waiting: dict[_Waiting, bool] = {}  # oldest first
        self._expressions = []
        if settings["expressions"]:
            from .evaluations import SnapshotExpression

            self._expressions = [SnapshotExpression(text, settings["masked"]) for text in settings["expressions"]]
        self._capturing, self._guessing = Budget(), Budget()
        self._events, self._is_on = events.cheapest(), False

    def _watchers(self) -> tuple[RequestCaptures | None, FailureCaptures | None]:
        """The watcher of requests, if any. It is also the second item if no line and no exception was named."""
        wanted, hits = self._settings["requests"], self._settings["hits"]
        if wanted is None:
            return None, None
        if self._settings["places"] or self._exception:
            from .request_captures import RequestCaptures

            return RequestCaptures(wanted, hits, self._send), None
        from .failure_captures import FailureCaptures

        failures = FailureCaptures(wanted, hits, self._send, self._take_for_failure, self._application)
        return failures, failures

    def start(self) -> None:
        libraries.preload()
        Mask()  # reads the environment's secrets, which would otherwise delay the first hit
        self._is_on = True
        self._events.start()
        if self._requests:
            self._requests.start_watching()
        if self._failures:  # before 3.12, seeing each `raise` would slow every request
            is_cheap = self._failures.wants_failures and sys.version_info >= (3, 12)
            self._events.watch(events.Watch(on_raise=self._failures.on_raise if is_cheap else None))
        elif self._settings["only_failing"]:
            self._events.watch(events.Watch(on_raise=self._on_raise_at_place))
        else:
            self._events.watch(events.Watch(self._by_place, self._on_line, self._on_raise if self._exception else None))

    def tick(self) -> None:
        if not self._is_on:
            return
        self._events.tick()
        for each in list(self._waiting):
            if time.monotonic() > each.until and self._waiting.pop(each, False):
                self._keep(each.taken, each.request)
        if self._requests:
            self._requests.keep_watching()
            self._requests.tick()
        triggers = (self._raises, self._library_raises, *self._lines)
        budgets = (self._capturing, *(trigger.budget for trigger in triggers))
        if reason := next(filter(None, (budget.off_because for budget in budgets)), None):
            self._wire.send({"event": "snapshot_off", "probe": self._name, "reason": reason})
        if reason or time.monotonic() > self._deadline:
            self.off()

    def flush(self) -> None:
        if self._requests:
            self._requests.release_held(0.0)

    def off(self) -> None:
        self._is_on, self._deadline = False, 0.0
        self._events.close()
        if self._requests:
            self._requests.close()

    def report(self) -> SnapshotReportResult:
        raises = self._raises.tally()
        return {
            "lines": [{"line": each.line, **self._by_place[each.place].report()} for each in self._lines],
            "raises": raises if raises["reached"] else self._library_raises.tally(),
            "requests": self._requests.tally() if self._requests else None,
            "traces": self._events.traces,
            "blind_spots": self._events.blind_spots(),
        }

    # The rest runs on the service's threads.

    def _on_line(self, frame: FrameType, place: Place | None) -> None:
        trigger = place and self._by_place[place]
        if self._deadline and trigger and trigger.is_new_pass(frame) and trigger.fires(frame):
            self._keep(self._take(frame), self._request())

    def _on_raise_at_place(self, frame: FrameType, error: BaseException, traceback: TracebackType | None) -> None:
        trigger = self._by_place.get((real_path(frame.f_code.co_filename), frame.f_lineno))
        if self._deadline and trigger and raising.is_named(error, "Exception") and trigger.fires(frame):
            self._keep(self._take(frame, error, traceback), self._request())

    def _on_raise(self, frame: FrameType, error: BaseException, traceback: TracebackType | None) -> None:
        if not self._deadline or not raising.is_named(error, self._exception):
            return
        if self._first_frame.is_at(frame, error, traceback):
            if self._raises.fires(frame) and (taken := self._take(frame, error, traceback)):
                self._drop_waiting_below(frame)
                self._keep(taken, self._request())
        elif raising.starts_in_library(error, traceback, self._exception, self._application, frame):
            self._on_library_raise(frame, error, traceback)

    def _on_library_raise(self, frame: FrameType, error: BaseException, traceback: TracebackType | None) -> None:
        has_room = len(self._waiting) < self._settings["hits"] + SPARE_WAITING
        is_wanted = has_room or any(_identity(frame) in each.callers for each in list(self._waiting))
        if is_wanted and self._library_raises.fires(frame) and (taken := self._take(frame, error, traceback)):
            self._drop_waiting_below(frame)
            self._waiting[_Waiting(taken, frame, self._request())] = True

    def _drop_waiting_below(self, frame: FrameType) -> None:
        for each in list(self._waiting):
            if _identity(frame) in each.callers:
                self._waiting.pop(each, None)

    def _take(
        self, frame: FrameType, error: BaseException | None = None, traceback: TracebackType | None = None
    ) -> RawCapture | None:
        """None if there is no time for it now. A later hit is then captured instead."""
        if self._requests and self._requests.is_full():
            return None
        return self._capture(Scene(capture.service_stack(frame), 0, error, traceback), self._capturing)

    def _take_for_failure(self, scene: Scene, is_guess: bool) -> RawCapture | None:
        if not self._deadline or not self._raises.holds(scene.frames[scene.focus]):
            return None
        return self._capture(scene, self._guessing if is_guess else self._capturing)

    def _capture(self, scene: Scene, budget: Budget) -> RawCapture | None:
        if budget.is_low():
            return None
        frame, error, settings = scene.frames[scene.focus], scene.error, self._settings
        outcome = budget.spend(capture.capture, scene, self._application, settings["masked"], settings["room"])
        if outcome is None:
            return None
        taken, mask = outcome
        if self._expressions:  # after the capture, which must show the values that the service had
            names = templates.variables(frame) if templates.is_template(frame) else {}
            names.update({} if error is None else {"__exception__": error})
            taken["evaluations"] = [each.evaluate(frame, names, mask) for each in self._expressions]
        return taken

    def _request(self) -> Request | None:
        return self._requests.request() if self._requests else None

    def _keep(self, taken: RawCapture | None, request: Request | None) -> None:
        if self._requests and taken:
            self._requests.hold(taken, request)
        else:
            self._send(taken)

    def _send(self, taken: RawCapture | None) -> None:
        """Counts a capture only once sent, since a service's exception can end this. The host drops any surplus."""
        if taken is not None:
            self._wire.send({"event": "captured", "probe": self._name, "capture": taken})
            if next(self._sent) >= self._settings["hits"]:
                self._deadline = 0.0
