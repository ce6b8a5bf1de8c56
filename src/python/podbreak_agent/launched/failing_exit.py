"""A server catches the exception that keeps it from starting, logs it, and exits. This stops on it before the exit."""

from __future__ import annotations

import sys

from .. import raising
from ..debugger import Debugger, post_mortem
from . import program

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, NoReturn

MAX_WRAPPINGS = 10

_logged: BaseException | None = None  # the latest application error that was being handled when an error was logged
_is_watching = False


def watch() -> None:
    global _logged, _is_watching
    _logged = None
    if _is_watching:
        return  # a forked child has inherited the hooks
    _is_watching = True
    logging = program.module("logging")
    make_record, real_exit = logging.getLogRecordFactory(), sys.exit

    def remember(*arguments: Any, **options: Any) -> object:
        global _logged
        record = make_record(*arguments, **options)
        if (record.levelno or 0) >= logging.ERROR:
            _logged = _being_handled() or _logged
        return record

    def exit(status: Any = None, /) -> NoReturn:
        global _logged
        error, _logged = _being_handled() or _logged, None
        if status and error:
            post_mortem(error)
        real_exit(status)

    logging.setLogRecordFactory(remember)
    sys.exit = exit


def _being_handled() -> BaseException | None:
    """The exception being handled, or one that it wraps (as Celery's do), if it passed through application code."""
    error, debugger = sys.exc_info()[1], Debugger.current
    for _ in range(MAX_WRAPPINGS):
        if debugger is None or error is None:
            break
        frames = (frame for frame, _ in raising.passed_through(error.__traceback__))
        if isinstance(error, Exception) and any(map(debugger.application.owns_frame, frames)):
            return error
        error = error.__cause__ or error.__context__
    return None
