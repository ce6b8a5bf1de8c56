"""Matches exceptions by name and by frame, for breakpoints and snapshots alike."""

from __future__ import annotations

from . import guard, native, templates
from .guard.postponing import CONTROL_FLOW
from .values import contents

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from types import FrameType, TracebackType

    from .library import Application

# A thread that is held in these may have a lock that every other thread needs.
NEVER_STOPPED_IN = ("/threading.py", "/queue.py", ">")


def is_named(error: BaseException, name: str) -> bool:
    """Whether it is an instance of a class of that name, which may have its module in front."""
    return _class_named(error, name) is not None


def _class_named(error: BaseException, name: str) -> type | None:
    """The module may be a package that the class's own module is in, as in `pydantic_core.ValidationError`."""
    package, _, bare = name.rpartition(".")
    for cls in (type(error),) if type(error) in CONTROL_FLOW else contents.ancestry(type(error)):
        if contents.class_name(cls) == bare and f"{contents.class_module(cls)}.".startswith(package and f"{package}."):
            return cls
    return None


def is_application_or_template(frame: FrameType, application: Application) -> bool:
    return application.owns_frame(frame) or templates.is_template(frame)


def starts_in_library(
    error: BaseException, traceback: TracebackType | None, name: str, application: Application, at: FrameType | None
) -> bool:
    """Whether the exception should be caught where a library raised it. With `at`, that must be the raising frame.

    Libraries raise and handle the built-in exceptions all the time, so one of those is wanted only as `builtins.NAME`.
    A subclass is not wanted from a recursive call: that is how a search backs out, as Django's does at each URL.
    """
    cls = _class_named(error, name)
    if cls is None or (contents.class_module(cls) == "builtins" and "." not in name):
        return False
    real = [frame for frame, _ in passed_through(traceback) if not native.is_cython_stand_in(frame.f_code)]
    if not real or (at and real != [at]):
        return False
    code, caller = real[-1].f_code, real[-1].f_back
    if cls is not type(error) and caller and caller.f_code is code:
        return False
    if is_application_or_template(real[-1], application):
        return False
    return not (native.is_own(code) or code.co_filename.endswith(NEVER_STOPPED_IN))


def passed_through(traceback: TracebackType | None) -> Iterator[tuple[FrameType, int]]:
    """Each frame with its line, from the outermost to where the exception was raised."""
    while traceback:
        yield traceback.tb_frame, traceback.tb_lineno
        traceback = traceback.tb_next


class FirstApplicationFrame:
    """An exception is reported in each frame that it reaches. This picks the first that is in the application."""

    def __init__(self, application: Application) -> None:
        self._application = application
        self._too_deep = guard.too_deep[0]

    def is_at(self, frame: FrameType, error: BaseException, traceback: TracebackType | None) -> bool:
        if not is_application_or_template(frame, self._application) or templates.is_replayed(frame):
            return False
        if type(error) is RecursionError and self._too_deep != guard.too_deep[0]:
            self._too_deep = guard.too_deep[0]
            return True  # the frames that it has left were too near the limit to be seen
        below = (each for each, _ in passed_through(traceback and traceback.tb_next))
        return not any(
            is_application_or_template(each, self._application) or templates.is_replayed(each) for each in below
        )
