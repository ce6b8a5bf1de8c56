"""The probe that records one request, or one call of a function. Nothing is slowed until that begins."""

from __future__ import annotations

import sys
from time import monotonic

from .. import events, scope, source
from ..events import of_work
from ..library import Application
from ..scope import work
from ..scope.watcher import Watcher
from ..scope.work import Work
from ..trigger import LineTrigger
from ..values import libraries
from ..values.mask import Mask
from . import turns
from .failure import describe_failure
from .functions import Functions
from .recording import Recording
from .report import report

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import FrameType

    from ..events import Place
    from ..protocol import RawFailure, RawRequest, RecorderReportResult, RecorderSettings
    from ..scope.request import Request
    from ..wire import Wire

MAX_WALL_S = 60


class _Take:
    """One recording, until it is known whether it is the one to keep."""

    tokens: work.Tokens | None = None
    failure: RawFailure | None = None

    def __init__(self, doing: Work, recording: Recording, route: str) -> None:
        self.work, self.request, self.recording, self.route = doing, doing.request, recording, route
        self.began_at = monotonic()


class Recorder(Watcher):
    def __init__(self, wire: Wire, name: str, settings: RecorderSettings) -> None:
        super().__init__(settings["requests"])
        self._wire, self._name, self._settings = wire, name, settings
        self._application = Application(settings["roots"])
        self._functions = Functions(self._application)
        self._events = of_work.for_this_python(self._functions.is_watched, self._functions.may_watch)
        place = settings["place"]
        self.wants_failures = not place
        self._trigger = place and LineTrigger(source.compile_file(place["file"]), place["line"], None)
        self._calls = events.cheapest() if place else None
        self._allowance, self._mask = turns.Allowance(), Mask() if settings["masked"] else None
        self._taking: dict[str, _Take] = {}  # at most one; whoever pops it finishes it
        self._has_sent = False
        self._deadline, self._is_on = monotonic() + settings["expires_in"], False
        self._needs_request = False
        self._recorded = self._rested_after = self._missed = self._unseen = 0

    def start(self) -> None:
        libraries.preload()
        self._events.start()
        if self.wanted["is_required"] or self.wanted["only"]:
            self._needs_request = scope.watch(self)
        else:
            scope.follow_pools(self)
        if self._calls and self._trigger:
            self._calls.start()
            self._calls.watch(events.Watch([self._trigger.place], self._on_call))
        self._is_on = True

    def tick(self) -> None:
        if not self._is_on:
            return
        scope.refresh()
        if self._calls:
            self._calls.tick()
        if (take := self._taking.get("take")) and monotonic() > take.began_at + MAX_WALL_S:
            self._cut_short(take)
        if self._has_sent or monotonic() > self._deadline:
            self.off()
        elif self._rested_after < (recorded := self._recorded) and not self._taking:
            self._rested_after = recorded
            self._events.rest()

    def off(self) -> None:
        self._is_on = False
        if take := self._taking.pop("take", None):
            take.recording.end()
            turns.give_back(take)
        if self._calls:
            self._calls.close()
        scope.leave(self)
        self._events.close()
        self._functions.clear()

    def report(self, finish: bool) -> RecorderReportResult:
        """With `finish`, a recording that is under way ends here, and is sent if it is one to keep."""
        if finish and (take := self._taking.get("take")):
            self._cut_short(take)
        return {
            "requests": self.tally(),
            "line": self._trigger.report() if self._trigger else None,
            "recorded": self._recorded,
            "missed": self._missed,
            "unseen": self._unseen,
            "traces": bool(self._calls and self._calls.traces),
        }

    def _cut_short(self, take: _Take) -> None:
        take.recording.end("waiting")
        self._finish(take)

    # The rest runs on the service's threads.

    def begin(self, request: Request) -> None:
        if not self._trigger:
            self._begin_take(request.work, turns.route_of(request.method, request.path), None)

    def may_keep(self, request: Request) -> bool:
        take = self._taking.get("take")
        return take is not None and take.request is request and self.qualifies(request.status, request.seconds())

    def on_response(self, request: Request, frame: FrameType, status: int) -> None:
        if status >= 400 and (error := sys.exc_info()[1]) is not None:
            self._note_failure(request, error, status)

    def on_escape(self, request: Request, error: BaseException) -> None:
        if request.status and request.status >= 500:
            self._note_failure(request, error, request.status)

    def _note_failure(self, request: Request, error: BaseException, status: int) -> None:
        take = self._taking.get("take")
        if take and take.request is request and self.wants_failures and self.accepts_status(status):
            take.failure = describe_failure(error, status, self._application, self._mask)

    def on_answered(self, request: Request) -> None:
        """One that will not be kept gives way at once, since its client may already be sending the next."""
        if not self.qualifies(request.status, request.seconds()):
            self.end(request)

    def end(self, request: Request) -> None:
        take = self._taking.get("take")
        if take and take.request is request:
            take.recording.end()
            self._finish(take)
        elif not self._trigger and not self._has_sent and self.accepts(request.status, request.seconds()):
            self._missed += 1
            if self.judges_outcome():
                self._allowance.suspect(turns.route_of(request.method, request.path))

    def _on_call(self, frame: FrameType, _: Place | None) -> None:
        request = self.request()
        is_wanted = request is not None or not self._needs_request
        if is_wanted and self._trigger and self._trigger.is_new_pass(frame) and self._trigger.fires(frame):
            self._functions.add(frame.f_code)
            if take := self._begin_take(Work(work.current.get().request), "", frame):
                take.request, take.tokens = request, work.enter(take.work)
                take.recording.on_line(frame, frame.f_lineno)

    def _begin_take(self, doing: Work, route: str, frame: FrameType | None) -> _Take | None:
        if not self._is_on or self._has_sent or turns.is_taken() or not self._allowance.allows(route):
            return None
        recording = Recording(
            self._functions, self._mask, self._settings["turns"], frame is not None, lambda: self._on_ended(take)
        )
        take, has_begun = _Take(doing, recording, route), False
        try:
            if turns.take(take):
                self._taking["take"] = take
                if self._events.follow(doing, frame):
                    recording.begin()
                    doing.recording, has_begun = recording, True
                self._recorded, self._unseen = self._recorded + has_begun, self._unseen + (not has_begun)
        finally:
            if not has_begun:  # also when one of the service's signal handlers has raised here
                self._abandon(take)
        return take if has_begun else None

    def _abandon(self, take: _Take) -> None:
        if self._taking.get("take") is take:
            del self._taking["take"]
            self._events.unfollow(take.work)
        take.recording.forget()
        turns.give_back(take)

    def _on_ended(self, take: _Take) -> None:
        take.work.recording = None
        self._events.unfollow(take.work)
        self._allowance.charge(take.route, take.recording.computed())
        if take.tokens:
            take.work.request = None
            work.leave(take.tokens)
        if not take.request:
            self._finish(take)

    def _finish(self, take: _Take) -> None:
        if self._taking.get("take") is not take or not self._taking.pop("take", None):
            return
        try:
            request, recording = take.request, take.recording
            seconds = (request.seconds() if request else monotonic() - take.began_at) - recording.own_seconds
            failure = take.failure if request and take.failure and take.failure["status"] == request.status else None
            has_crashed = failure is not None and failure["status"] >= 500
            has_raised = has_crashed or any(not each.is_handled for each in recording.exceptions.all())
            if self.accepts(request.status if request else None, seconds) and (
                has_raised or not self._settings["only_raising"]
            ):
                self._send(recording, request.describe() if request else None, failure)
        finally:
            turns.give_back(take)

    def _send(self, recording: Recording, request: RawRequest | None, failure: RawFailure | None) -> None:
        """At once, since this may have been the worker's last request."""
        self._wire.send_made(
            lambda: {"event": "recorded", "probe": self._name, "recording": report(recording, request, failure)}
        )
        self._has_sent = True
