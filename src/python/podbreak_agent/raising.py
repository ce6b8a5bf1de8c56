"""Matches exceptions by name and by frame, for breakpoints and snapshots alike."""

from __future__ import annotations

from . import guard
from .values import contents

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from types import FrameType, TracebackType

    from .library import Application

CONTROL_FLOW = (StopIteration, StopAsyncIteration, GeneratorExit)  # how loops, awaits and generators end


def is_named(error: BaseException, name: str) -> bool:
    """Whether it is an instance of a class of that name, which may have its module in front."""
    if type(error) in CONTROL_FLOW:
        return type(error).__name__ == name
    return any(
        name in (bare := contents.class_name(cls), f"{contents.class_module(cls)}.{bare}")
        for cls in contents.ancestry(type(error))
    )


def passed_through(traceback: TracebackType | None) -> Iterator[tuple[FrameType, int]]:
    """Each frame with its line, from the outermost to where the exception was raised."""
    while traceback:
        yield traceback.tb_frame, traceback.tb_lineno
        traceback = traceback.tb_next


class FirstApplicationFrame:
    """An exception is reported in each frame that it reaches. This picks the first that is in the application."""

    def __init__(self, application: Application) -> None:
        self._owns = application.owns_frame
        self._too_deep = guard.too_deep[0]

    def is_at(self, frame: FrameType, error: BaseException, traceback: TracebackType | None) -> bool:
        if not self._owns(frame):
            return False
        if type(error) is RecursionError and self._too_deep != guard.too_deep[0]:
            self._too_deep = guard.too_deep[0]
            return True  # the frames that it has left were too near the limit to be seen
        return not any(self._owns(each) for each, _ in passed_through(traceback and traceback.tb_next))
