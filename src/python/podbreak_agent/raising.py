"""Where an exception matters, for breakpoints and snapshots alike."""

from __future__ import annotations

from collections.abc import Iterator
from types import FrameType, TracebackType

from .process import Application
from .values import contents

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


def first_reaches(application: Application, frame: FrameType, traceback: TracebackType | None) -> bool:
    """An exception is reported in each frame that it reaches. True only in the first that is the application's."""
    deeper = passed_through(traceback and traceback.tb_next)
    return application.owns_frame(frame) and not any(application.owns_frame(each) for each, _ in deeper)
