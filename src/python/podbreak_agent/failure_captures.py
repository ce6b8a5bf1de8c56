"""Captures a request that fails or is slow, when the user has named no line and no exception.

An exception is captured as soon as it is seen, and only the text is held until the status is known. Holding the
exception would keep its frames alive, and with them whatever the service expects to be freed.
"""

from __future__ import annotations

import sys
from functools import partial

from . import capture, frame_locals, native, raising
from .capture import Scene
from .errors import record_fault
from .guard.postponing import CONTROL_FLOW
from .request_captures import MAX_REQUESTS, RequestCaptures
from .root_cause import blamed, origin_of, scene_of

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from types import FrameType, TracebackType
    from typing import Any

    from .library import Application
    from .protocol import RawCapture, RequestFilter, Sighting
    from .scope.request import Request

    Take = Callable[[Scene, bool], RawCapture | None]  # the flag is true for a guess, which may be dropped later

# A capture replaces an earlier one of the same request, unless that ranks higher.
RANKS: dict[Sighting, int] = {
    "answered": 0,
    "built": 1,
    "raised": 2,
    "logged": 3,
    "slow": 2,
    "handled": 4,
    "escaped": 4,
}
HARMLESS_TIMES = 2  # how often a place's exception is captured in requests that end well, before it is passed over
MAX_PLACES = 1000


class _Evidence:
    def __init__(self, taken: RawCapture, seen: Sighting, error: tuple[int, object] | None) -> None:
        self.taken, self.seen, self.error = taken, seen, error


class FailureCaptures(RequestCaptures):
    def __init__(
        self, wanted: RequestFilter, hits: int, send: Callable[[RawCapture], None], take: Take, application: Application
    ) -> None:
        super().__init__(wanted, hits, send)
        self.wants_failures = wanted["status"] is not None and wanted["slower_than"] is None
        self._take, self._application = take, application
        self._first_frame = raising.FirstApplicationFrame(application)
        self._open: dict[Request, _Evidence | None] = {}
        self._guessed: dict[Request, set[object]] = {}
        self._harmless: dict[object, int] = {}
        self._is_capturing_slow = False

    def tick(self) -> None:
        super().tick()
        if (limit := self.wanted["slower_than"]) is None:
            return
        waiting = (request for request, evidence in list(self._open.items()) if evidence is None)
        slow = [request for request in waiting if request.seconds() > limit and not request.is_answered]
        if slow and not self._is_capturing_slow:
            self._is_capturing_slow = True
            # On a thread of its own, so that this one can interrupt a condition that never ends.
            native.start_thread(lambda: self._capture_slow(slow))

    def _capture_slow(self, slow: list[Request]) -> None:
        try:
            from .scope.request_stack import stack_of

            for request in slow:
                frames = stack_of(request, self._application) if request in self._open else []
                self._consider(request, "slow", partial(self._scene_of_stack, frames))
                if self.wanted["status"] is None and self._open.get(request):
                    self._hold_evidence(request)
        except BaseException:
            record_fault()
        self._is_capturing_slow = False

    def close(self) -> None:
        self._open.clear()
        self._guessed.clear()
        self._take = lambda *_: None
        super().close()

    # The rest runs on the service's threads, except when `_capture_slow` calls it.

    def begin(self, request: Request) -> None:
        if len(self._open) < MAX_REQUESTS:
            self._open[request] = None

    def may_keep(self, request: Request) -> bool:
        is_candidate = request in self._open and self.qualifies(request.status, request.seconds())
        return is_candidate or super().may_keep(request)

    def on_raise(self, frame: FrameType, error: BaseException, traceback: TracebackType | None) -> None:
        request = self.request()
        if request and not issubclass(type(error), CONTROL_FLOW) and self._first_frame.is_at(frame, error, traceback):
            if (earlier := self._open.get(request)) and earlier.error and earlier.error[0] == id(error):
                earlier.error = None  # the earlier exception was freed, and this one has its address
            self._guess(request, "raised", error)

    def on_logged(self, request: Request, error: BaseException) -> None:
        self._guess(request, "logged", error)

    def on_response(self, request: Request, frame: FrameType, status: int) -> None:
        if not self.wants_failures:
            return
        error = sys.exc_info()[1]
        if self.accepts_status(status):
            self._on_answer(request, frame, "built", self._handed_to(frame) if error is None else error)
        elif error is not None:  # its status may yet be changed
            self._guess(request, "raised", error)

    def on_status(self, request: Request, frame: FrameType) -> None:
        if self.qualifies(request.status, request.seconds()):
            self._on_answer(request, frame, "answered", sys.exc_info()[1] if self.wants_failures else None)

    def on_escape(self, request: Request, error: BaseException) -> None:
        if self.accepts_status(request.status):
            self._consider(request, "escaped", lambda: scene_of(error, self._application), error)

    def end(self, request: Request) -> None:
        self._hold_evidence(request)
        guessed = self._guessed.pop(request, ())
        if not self.accepts_status(request.status) and len(self._harmless) < MAX_PLACES:
            self._harmless.update((place, self._harmless.get(place, 0) + 1) for place in guessed)
        super().end(request)

    def _hold_evidence(self, request: Request) -> None:
        if evidence := self._open.pop(request, None):
            self.hold({**evidence.taken, "seen": evidence.seen}, request)

    def _on_answer(self, request: Request, frame: FrameType, seen: Sighting, error: BaseException | None) -> None:
        if error is None:
            self._consider(request, seen, lambda: self._scene_of_stack(capture.service_stack(frame)))
        else:
            answered = blamed(error, self._application)
            self._consider(request, "handled", lambda: scene_of(answered, self._application), answered)

    def _guess(self, request: Request, seen: Sighting, error: BaseException) -> None:
        """Captures an exception that may or may not be why the request fails."""
        place = origin_of(error), seen
        if self.wants_failures and request in self._open and self._harmless.get(place, 0) < HARMLESS_TIMES:
            guessed = self._guessed.setdefault(request, set())
            if place not in guessed:
                guessed.add(place)
                self._consider(request, seen, lambda: scene_of(error, self._application), error)

    def _consider(
        self, request: Request, seen: Sighting, scene: Callable[[], Scene | None], error: BaseException | None = None
    ) -> None:
        earlier, identity = self._open.get(request), None if error is None else (id(error), origin_of(error))
        if request not in self._open or (earlier and RANKS[earlier.seen] > RANKS[seen]):
            return
        if earlier and identity and earlier.error == identity:  # the first capture has the variables as they were
            earlier.seen = seen
            return
        found = scene()
        taken = self._take(found, seen in ("raised", "logged")) if found else None
        if taken and request in self._open:
            # Before Python 3.12 no raise is seen, so a logged exception cannot be told from a later one at its address.
            self._open[request] = _Evidence(taken, seen, None if seen == "logged" else identity)

    def _handed_to(self, frame: FrameType) -> BaseException | None:
        """The exception that an error handler was given. On another thread, it is not the one being handled."""
        for each in capture.service_stack(frame):
            if self._application.owns_frame(each):
                code = each.f_code
                given: Any = frame_locals.variables(each, code.co_varnames[: code.co_argcount]).values()
                return next((value for value in given if issubclass(type(value), BaseException)), None)
        return None

    def _scene_of_stack(self, frames: list[FrameType]) -> Scene | None:
        return Scene(frames, capture.first_in_application(frames, self._application)) if frames else None
