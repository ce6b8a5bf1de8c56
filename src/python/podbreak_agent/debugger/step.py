"""Where a step ends. It is decided by frames, so other requests on the same event loop never end one."""

from __future__ import annotations

import sys
from types import FrameType

from .. import greenlets, lines, native
from ..process import Application


class Step:
    """`kind` is over, in, out or pause."""

    def __init__(self, kind: str, frames: list[FrameType], application: Application, held_since: float) -> None:
        self.kind, self.top, self.held_since = kind, frames[0], held_since
        self.enters_libraries = kind == "pause" or not application.owns_frame(self.top)
        self._origin = {frame for frame in frames if self.enters_libraries or application.owns_frame(frame)}
        self._greenlet = None if kind == "pause" else greenlets.current()

    def ends_at(self, frame: FrameType, event: str) -> bool:
        if self.kind == "pause":
            return True
        if event == "return":  # `frame` is the caller
            callee = next(found for found in native.stack(sys._getframe()) if found.f_back is frame)
            return callee in self._origin and lines.is_returning(callee)
        if self.kind == "in":
            return not self._origin.isdisjoint(native.stack(frame))
        return frame in self._origin and not (self.kind == "out" and frame is self.top)

    def is_over(self, top: FrameType | None) -> bool:
        """Whether the work that was being stepped through has finished. The next request must not be stopped for it."""
        if self.kind == "pause":
            return top is None
        if self._greenlet:  # false once it has ended
            if waits_at := self._greenlet.gr_frame:
                top = waits_at
            elif self._greenlet.parent is not None:
                return False  # it is running, and `top` may still be another's
        return self._origin.isdisjoint(native.stack(top)) and not any(map(lines.is_suspended, self._origin))
