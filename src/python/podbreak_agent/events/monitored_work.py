"""Python 3.12 and later: follows work through `sys.monitoring`.

While nothing is followed, each function is seen once, as it starts. The watched ones get their line events only when
the work begins. Other requests then pass a gate that is made of C functions, and run none of our Python.
"""

from __future__ import annotations

import sys
from itertools import repeat, starmap
from operator import attrgetter

from ..scope.work import current
from .of_work import WorkEvents
from .slot import ToolSlot

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from types import CodeType, FrameType

    from ..scope.work import Work

assert sys.version_info >= (3, 12)

events = sys.monitoring.events
WHILE_FOLLOWING = events.LINE | events.PY_RETURN
MAX_FOUND = 20_000


class MonitoredWork(WorkEvents):
    def __init__(self, is_watched: Callable[[CodeType], bool], may_watch: Callable[[str], bool]) -> None:
        super().__init__(is_watched, may_watch)
        self._slot = ToolSlot()
        self._found: dict[int, CodeType] = {}
        self._followed: Work | None = None

    def start(self) -> None:
        slot, recordings = self._slot, map(attrgetter("recording"), starmap(current.get, repeat(())))
        slot.take()
        slot.listen(events.PY_START, self._entered)
        slot.listen(events.LINE, _line, recordings)
        slot.listen(events.PY_RETURN, _returned, recordings)
        slot.listen(events.RAISE, _raised, recordings)
        slot.listen(events.PY_UNWIND, _unwound, recordings)
        slot.set_events(events.PY_START)

    def follow(self, work: Work, frame: FrameType | None = None) -> bool:
        self._followed = work
        if not self._slot.is_armed:
            self._slot.is_armed = True
            self._slot.change_events(events.PY_START | events.RAISE | events.PY_UNWIND)
            for code in list(self._found.values()):
                self._slot.add_events(code, WHILE_FOLLOWING)
        if frame:
            self._slot.add_events(frame.f_code, WHILE_FOLLOWING)
        return True

    def unfollow(self, work: Work) -> None:
        if self._followed is work:
            self._followed = None

    def rest(self) -> None:
        if self._followed is None:
            self._slot.is_armed = False
            self._slot.disarm(events.PY_START)

    def close(self) -> None:
        self._followed = None
        self._slot.close()
        self._found.clear()
        super().close()

    def _entered(self, _: FrameType, code: CodeType, __: int) -> object:
        if self._may_watch(code.co_filename) and self._is_watched(code) and len(self._found) < MAX_FOUND:
            self._found[id(code)] = code
            if self._slot.is_armed:
                self._slot.add_events(code, WHILE_FOLLOWING)
        return sys.monitoring.DISABLE


def _line(frame: FrameType, _: CodeType, line: int) -> None:
    if recording := current.get().recording:
        recording.on_line(frame, line)


def _returned(frame: FrameType, _: CodeType, __: int, value: object) -> None:
    if recording := current.get().recording:
        recording.on_return(frame, value)


def _raised(frame: FrameType, _: CodeType, __: int, error: BaseException) -> None:
    if recording := current.get().recording:
        recording.on_raise(frame, error, error.__traceback__)


def _unwound(frame: FrameType, _: CodeType, __: int, error: BaseException) -> None:
    if recording := current.get().recording:
        recording.on_unwind(frame, error)
