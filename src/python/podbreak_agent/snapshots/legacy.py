"""Python 3.9 to 3.11: a line is probed by swapping its function's code, which slows nothing else.

Tracing slows every thread, so it is the last resort: for exceptions, and for lines that a swap cannot reach.
"""

from __future__ import annotations

import sys
from types import FrameType
from typing import Any

from .. import greenlets, native, settrace, stacks
from ..failure import Failure
from ..lines import lines_in_loops
from ..trigger import LineTrigger
from .callbacks import OnLine, OnRaise
from .swap import Swap
from .watched import WatchedLines

LONG_CALL_S = 0.2


class Probes:
    def __init__(self, triggers: list[LineTrigger], on_line: OnLine, on_raise: OnRaise | None) -> None:
        self._triggers, self._on_line, self._on_raise = triggers, on_line, on_raise
        self._watched = WatchedLines(triggers)
        self._swaps: list[Swap] = []
        self.traces = False
        if on_raise or not self._swap_all() or (self._is_in_endless_call() and not settrace.is_in_use()):
            self._trace()

    def remove(self) -> None:
        self._undo_swaps()
        if self.traces:
            self.traces = False
            settrace.untrace_all_threads()

    def _swap_all(self) -> bool:
        def probe_for(trigger: LineTrigger) -> Any:
            return lambda: self._on_line(sys._getframe(1), trigger.fires)

        files = {trigger.file for trigger in self._triggers}
        swaps = [Swap.prepare(file, {t.line: probe_for(t) for t in self._triggers if t.file == file}) for file in files]
        if None in swaps:
            return False
        self._swaps = [swap for swap in swaps if swap]
        for swap in self._swaps:
            swap.apply()
        return True

    def _undo_swaps(self) -> None:
        while self._swaps:
            self._swaps.pop().undo()

    def _is_in_endless_call(self) -> bool:
        """A call that began before the swap keeps the old code, and a consumer's loop never begins again."""
        looping = self._looping_frames()
        if looping:
            native.sleep(LONG_CALL_S)
        return bool(looping and looping & self._looping_frames())

    def _looping_frames(self) -> set[FrameType]:
        return {
            frame
            for frame in stacks.live_frames()
            if (watched := self._watched.in_file_of(frame.f_code)) and lines_in_loops(frame.f_code) & watched.keys()
        }

    def _trace(self) -> None:
        if settrace.is_in_use():
            raise Failure(
                "ALREADY_ATTACHED",
                "This snapshot needs the trace function, which a debugger or another tool holds.",
                "Detach that first, or snapshot a line inside a function.",
            )
        self._undo_swaps()
        self.traces = True
        self._tracer = self._on_call  # kept, since the threads are given its address
        settrace.trace_all_threads(self._tracer)
        for top in (*native.service_frames().values(), *greenlets.waiting()):
            for frame in native.stack(top):
                frame.f_trace = self._on_call(frame, "call", None)

    def _on_call(self, frame: FrameType, event: str, argument: object) -> Any:
        if not self.traces:
            sys.settrace(None)  # a thread that started just as tracing ended
            return None
        has_lines = bool(self._watched.in_file_of(frame.f_code))
        return self._on_event if has_lines or (self._on_raise and not native.is_own(frame)) else None

    def _on_event(self, frame: FrameType, event: str, argument: Any) -> Any:
        if event == "line":
            if trigger := self._watched.in_file_of(frame.f_code).get(frame.f_lineno):
                self._on_line(frame, trigger.fires_on_line_event)
        elif event == "exception" and self._on_raise:
            self._on_raise(frame, argument[1], argument[2])
        return self._on_event if self.traces else None
