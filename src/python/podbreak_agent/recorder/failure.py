"""The exception behind a recorded request's error status, which may never reach the application's code."""

from __future__ import annotations

from .. import raising, templates
from ..root_cause import blamed
from ..values import contents
from ..values.messages import exception_message
from ..values.render import type_name

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ..library import Application
    from ..protocol import RawFailure
    from ..values.mask import Mask


def describe_failure(error: BaseException, status: int, application: Application, mask: Mask | None) -> RawFailure:
    """Its place is the innermost template that it left, or else where it was raised. The result holds only text."""
    error = blamed(error, application)
    passed = list(raising.passed_through(contents.exception_field(error, "__traceback__")))[::-1]
    in_templates = (templates.place_of(frame, line) for frame, line in passed)
    place = next(filter(None, in_templates), None)
    if place is None and passed:
        frame, line = passed[0]
        place = {"name": frame.f_code.co_name, "file": frame.f_code.co_filename, "line": line}
    return {
        "status": status,
        "type": type_name(error),
        "message": exception_message(error, mask),
        "place": place and {"file": place["file"], "line": place["line"]},
    }
