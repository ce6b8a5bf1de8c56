"""Python 3.12 and later: line events on the watched code objects alone. Other code is seen once, and then disabled."""

from __future__ import annotations

import sys

from .. import guard
from ..lines import lines_of
from . import LineEvents
from .running import running_code
from .slot import ToolSlot

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import CodeType, FrameType

    from . import Watch

assert sys.version_info >= (3, 12)

events, DISABLE = sys.monitoring.events, sys.monitoring.DISABLE


class MonitoredEvents(LineEvents):
    def __init__(self) -> None:
        super().__init__()
        self._slot = ToolSlot()

    def start(self) -> None:
        self._slot.take()
        self._slot.listen(events.PY_START, self._entered)
        self._slot.listen(events.PY_RESUME, self._entered)
        self._slot.listen(events.LINE, self._line)
        self._slot.listen(events.RAISE, self._raised)
        self._slot.listen(events.PY_UNWIND, self._unwound)

    def watch(self, watch: Watch) -> None:
        self._watch = watch
        self._set_events()
        for code in running_code(watch):
            self._instrument(code)

    def close(self) -> None:
        self._slot.close()
        super().close()

    def _set_events(self, more: int = 0) -> None:
        watch = self._watch
        self._slot.set_events(
            more
            | (events.PY_START | events.PY_RESUME if watch.places else 0)
            | (events.RAISE if watch.on_raise else 0)
            | (events.PY_UNWIND if watch.on_unwind else 0)
        )

    def _instrument(self, code: CodeType) -> None:
        places = self._watch.in_file_of(code)
        if places and not lines_of(code).isdisjoint(places):
            self._slot.add_events(code, events.LINE)

    # The rest runs on the service's threads.

    def _entered(self, frame: FrameType, code: CodeType, _: int) -> object:
        self._instrument(code)
        return DISABLE

    def _line(self, frame: FrameType, code: CodeType, line: int) -> object:
        watch = self._watch
        place = watch.in_file_of(code).get(line)
        if place is None:
            return DISABLE
        guard.visit(watch.on_line, frame, place)
        return None

    def _raised(self, frame: FrameType, code: CodeType, _: int, error: BaseException) -> None:
        if on_raise := self._watch.on_raise:
            guard.visit(on_raise, frame, error, error.__traceback__)

    def _unwound(self, frame: FrameType, code: CodeType, _: int, error: BaseException) -> None:
        if on_unwind := self._watch.on_unwind:
            guard.visit(on_unwind, frame, error, error.__traceback__)
