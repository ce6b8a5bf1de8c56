"""Where a step ends. It is decided by frames, so other requests on the same event loop never end one."""

from __future__ import annotations

import dis
import sys
from types import FrameType

from .. import native
from ..process import Application

CO_RESUMABLE = 0x20 | 0x80 | 0x200  # generator, coroutine, asynchronous generator
RETURNS = ("RETURN_VALUE", "RETURN_CONST")
# Where a suspended frame rests. Before 3.11, an await rests on the LOAD_CONST in front of its YIELD_FROM.
SUSPENDS = ("YIELD_VALUE", "YIELD_FROM", "LOAD_CONST", "RESUME", "SEND")


class Step:
    """`kind` is over, in, out or pause."""

    def __init__(self, kind: str, frames: list[FrameType], application: Application, held_since: float) -> None:
        self.kind, self.top, self.held_since = kind, frames[0], held_since
        self.enters_libraries = kind == "pause" or not application.owns(self.top.f_code.co_filename)
        self._origin = {
            frame for frame in frames if self.enters_libraries or application.owns(frame.f_code.co_filename)
        }

    def ends_at(self, frame: FrameType, event: str) -> bool:
        if self.kind == "pause":
            return True
        if event == "return":  # `frame` is the caller
            callee = next(found for found in native.stack(sys._getframe()) if found.f_back is frame)
            return callee in self._origin and _operation(callee) in RETURNS
        if self.kind == "in":
            return not self._origin.isdisjoint(native.stack(frame))
        return frame in self._origin and not (self.kind == "out" and frame is self.top)

    def is_over(self, top: FrameType | None) -> bool:
        """Whether the work that was being stepped through has finished. The next request must not be stopped for it."""
        if self.kind == "pause":
            return top is None
        return self._origin.isdisjoint(native.stack(top)) and not any(map(_is_suspended, self._origin))


def _operation(frame: FrameType) -> str:
    return dis.opname[frame.f_code.co_code[frame.f_lasti]]


def _is_suspended(frame: FrameType) -> bool:
    return bool(frame.f_code.co_flags & CO_RESUMABLE) and _operation(frame) in SUSPENDS
