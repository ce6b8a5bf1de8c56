"""Stop on entry: a step that ends at the first line of a frame that has yet to start."""

from __future__ import annotations

import sys
import time
from types import FrameType
from typing import Callable

from .. import capture, native
from ..debugger import Debugger
from ..debugger.step import Step


class Entry(Step):
    def __init__(self, debugger: Debugger, is_entry: Callable[[FrameType], bool], in_libraries: bool) -> None:
        super().__init__("entry", capture.service_stack(sys._getframe()), debugger.application, time.monotonic())
        self.enters_libraries, self._is_entry = in_libraries, is_entry

    def ends_at(self, frame: FrameType, event: str) -> bool:
        return event == "line" and frame.f_lineno > 0 and self._is_entry(frame)

    def is_over(self, top: FrameType | None) -> bool:
        return False


def stop_at(is_entry: Callable[[FrameType], bool], in_libraries: bool) -> None:
    """For the calling thread."""
    if debugger := Debugger.current:
        debugger.begin_step(native.get_ident(), Entry(debugger, is_entry, in_libraries))
