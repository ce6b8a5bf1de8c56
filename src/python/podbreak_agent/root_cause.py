"""Follows an exception's chain to the frames that explain it."""

from __future__ import annotations

from . import capture, native, raising
from .capture import Scene
from .values import contents

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import FrameType

    from .library import Application


def blamed(error: BaseException, application: Application) -> BaseException:
    """The exception to report. It skips those that a library raises while it handles another, as in an error page."""
    for _ in range(capture.MAX_CAUSES):
        (link, earlier), passed = capture.earlier_error(error), list(_passed(error))
        if earlier is None or link != "context" or not passed:
            break
        is_aside = not set(native.stack(passed[0].f_back)).isdisjoint(list(_passed(earlier))[:1])
        if not is_aside or any(raising.is_application_or_template(frame, application) for frame in passed):
            break
        error = earlier
    return error


def scene_of(error: BaseException, application: Application) -> Scene | None:
    """A stack for the exception: the frames of its root cause, and above them those that it passed through itself."""
    traceback = contents.exception_field(error, "__traceback__")
    passed, cause = _passed(error), error
    for _ in range(capture.MAX_CAUSES):
        link, earlier = capture.earlier_error(cause)
        below = {} if earlier is None else _passed(earlier)
        own = [frame for frame in passed if raising.is_application_or_template(frame, application)]
        if earlier is None or not any(raising.is_application_or_template(frame, application) for frame in below):
            break
        catcher = next(iter(below))
        if link == "context" and own and own[-1] is not catcher:  # the handler failed for reasons of its own
            break
        above = list(passed)[: list(passed).index(catcher)] if catcher in passed else passed
        passed, cause = {**{frame: passed[frame] for frame in above}, **below}, earlier
    if not passed:
        return None
    frames = [*reversed(passed), *capture.service_stack(next(iter(passed)).f_back)]
    return Scene(frames, capture.first_in_application(frames, application), error, traceback, passed)


def _passed(error: BaseException) -> dict[FrameType, int]:
    """The frames that it has reached, outermost first, each with the line that it first reached there."""
    entries = raising.passed_through(contents.exception_field(error, "__traceback__"))
    return {frame: line for frame, line in entries if not native.is_own(frame.f_code)}


def origin_of(error: BaseException) -> object:
    """A key for the exception's class and the place where it was raised. It refers to no object of the service."""
    entries = list(raising.passed_through(contents.exception_field(error, "__traceback__")))
    return id(type(error)), *((id(frame.f_code), line) for frame, line in entries[-1:])
