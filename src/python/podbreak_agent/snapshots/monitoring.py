"""Python 3.12 and later: line events on the probed code objects alone. All other code reports once, then never."""

from __future__ import annotations

import sys
from types import CodeType

from .. import greenlets, native
from ..failure import Failure, record_fault
from ..trigger import LineTrigger
from .callbacks import OnLine, OnRaise
from .watched import WatchedLines

assert sys.version_info >= (3, 12)

monitoring, events = sys.monitoring, sys.monitoring.events
UNASSIGNED_TOOLS = (4, 3)


class Probes:
    traces = False

    def __init__(self, triggers: list[LineTrigger], on_line: OnLine, on_raise: OnRaise | None) -> None:
        self._watched, self._on_line = WatchedLines(triggers), on_line
        self._armed: dict[int, CodeType] = {}
        self._open = True
        self._tool = _take_tool()
        self._callbacks = {events.PY_START: self._entered, events.PY_RESUME: self._entered} if triggers else {}
        if on_raise:
            self._callbacks[events.RAISE] = lambda _, __, error: on_raise(sys._getframe(1), error, error.__traceback__)
        monitoring.register_callback(self._tool, events.LINE, self._line)
        for event, callback in self._callbacks.items():
            monitoring.register_callback(self._tool, event, callback)
        monitoring.set_events(self._tool, sum(self._callbacks))
        for top in (*native.service_frames().values(), *greenlets.waiting()):
            for frame in native.stack(top):
                self._entered(frame.f_code, 0)
        monitoring.restart_events()  # what an earlier snapshot disabled

    def remove(self) -> None:
        self._open = False
        monitoring.set_events(self._tool, 0)
        for code in list(self._armed.values()):
            monitoring.set_local_events(self._tool, code, 0)
        for event in (events.LINE, *self._callbacks):
            monitoring.register_callback(self._tool, event, None)
        monitoring.free_tool_id(self._tool)

    def _entered(self, code: CodeType, _: int) -> object:
        try:
            if self._watched.has(code):
                self._armed[id(code)] = code
                if self._open:
                    monitoring.set_local_events(self._tool, code, events.LINE)
        except Exception:
            record_fault()
        return monitoring.DISABLE

    def _line(self, code: CodeType, line: int) -> object:
        trigger = self._watched.in_file_of(code).get(line)
        if trigger is None:
            return monitoring.DISABLE
        self._on_line(sys._getframe(1), trigger.fires_on_line_event)
        return None


def _take_tool() -> int:
    for tool in UNASSIGNED_TOOLS:
        if monitoring.get_tool(tool) is None:
            monitoring.use_tool_id(tool, "podbreak")
            return tool
    raise Failure("ALREADY_ATTACHED", "Other tools hold every free sys.monitoring slot.", "Use attach instead.")
