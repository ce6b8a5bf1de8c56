"""Stop on entry: a step that ends at the first line of a frame that has yet to start."""

from __future__ import annotations

from .. import native
from ..debugger import Debugger
from ..debugger.step import Step

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from types import FrameType


class Entry(Step):
    def __init__(self, is_entry: Callable[[FrameType], bool], in_libraries: bool) -> None:
        super().__init__("entry", in_libraries)
        self._is_entry = is_entry

    def ends_at(self, frame: FrameType) -> bool:
        return frame.f_lineno > 0 and self._is_entry(frame)

    def is_over(self, frames: list[int]) -> bool:
        return False


def stop_at(is_entry: Callable[[FrameType], bool], in_libraries: bool) -> None:
    """Stops the calling thread at the first line of a frame for which `is_entry` is true."""
    if debugger := Debugger.current:
        debugger.stops.begin_step(native.get_ident(), Entry(is_entry, in_libraries), [])
