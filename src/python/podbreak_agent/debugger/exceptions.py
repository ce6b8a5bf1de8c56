"""Breakpoints on exceptions.

A class's name, or `raised`, stops where the exception first reaches the application, or where a library raises one
that is not built in. `user_uncaught` stops when it leaves the application for a library, and `uncaught` when it ends a
thread: both show where it was raised.
"""

from __future__ import annotations

import sys

from .. import capture, guard, raising
from ..capture import Scene
from .stop_cause import StopCause

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from types import FrameType, TracebackType
    from typing import Any

    from ..events import OnException
    from ..library import Application
    from .breakpoints import Breakpoints

STOP_AFTER_UNWINDING = ("uncaught", "user_uncaught")
SCRIPT_DEPTH = 5  # a script's frame is among the outermost, and a server puts more than this many above it


class ExceptionBreakpoints:
    def __init__(self, breakpoints: Breakpoints, application: Application, stop: Callable[[StopCause], None]) -> None:
        self._breakpoints, self._application, self._stop = breakpoints, application, stop
        self._first_frame = raising.FirstApplicationFrame(application)
        self._hooked: list[tuple[Any, Any, Any]] = []

    def update(self) -> tuple[OnException | None, OnException | None]:
        """Call when the breakpoints have changed. Returns the `on_raise` and `on_unwind` that they need."""
        kinds = {each.exception for each in self._breakpoints.on_exceptions}
        if "uncaught" not in kinds:
            self._unhook()
        elif not self._hooked:
            self._hook(sys, lambda _, error, __: error)
            self._hook(sys.modules.get("threading"), lambda details: details.exc_value)
        return (
            self._on_raise if kinds.difference(STOP_AFTER_UNWINDING) else None,
            self._on_unwind if "user_uncaught" in kinds else None,
        )

    def _unhook(self) -> None:
        while self._hooked:
            module, ours, theirs = self._hooked.pop()
            if module.excepthook is ours:
                module.excepthook = theirs

    def _hook(self, module: Any, error_in: Callable[..., BaseException | None]) -> None:
        if module is None:
            return
        theirs = module.excepthook
        visit = guard.guarded(lambda _, *arguments: self._on_uncaught(error_in(*arguments)))

        def ours(*arguments: object) -> None:
            try:
                visit(*arguments)
            finally:
                theirs(*arguments)

        self._hooked.append((module, ours, theirs))
        module.excepthook = ours

    # The rest runs on the service's threads.

    def _on_uncaught(self, error: BaseException | None) -> None:
        if error is not None and not isinstance(error, (SystemExit, KeyboardInterrupt)):
            self._stop_after(error, error.__traceback__, "uncaught")

    def _on_raise(self, frame: FrameType, error: BaseException, traceback: TracebackType | None) -> None:
        application, is_first = self._application, self._first_frame.is_at(frame, error, traceback)

        def matches(kind: str) -> bool:
            name = "Exception" if kind == "raised" else kind
            if kind in STOP_AFTER_UNWINDING or not raising.is_named(error, name):
                return False
            # One that a library raised has had its stop by the time that it reaches the application.
            in_library = raising.starts_in_library(error, traceback, name, application, None if is_first else frame)
            return is_first != in_library

        if not any(matches(each.exception) for each in self._breakpoints.on_exceptions):
            return
        frames = capture.service_stack(frame)
        focus = capture.first_in_application(frames, application)
        if frames[focus].f_code.co_name == "<module>" and len(frames) - focus <= SCRIPT_DEPTH < focus:
            focus = 0  # the script that started the server is no part of the request
        if hits := self._breakpoints.hit_by_exception(frames[focus], matches):
            self._stop(StopCause("exception", Scene(frames, focus, error, traceback), hits, False))

    def _on_unwind(self, frame: FrameType, error: BaseException, traceback: TracebackType | None) -> None:
        owns = self._application.owns_frame
        if not owns(frame) or (frame.f_back and owns(frame.f_back)) or not raising.is_named(error, "Exception"):
            return
        # It may have left the application before, and come back through a middleware or a decorator.
        owned = [owns(each) for each, _ in raising.passed_through(traceback)]
        if not any(inner and not outer for outer, inner in zip(owned, owned[1:])):
            self._stop_after(error, traceback, "user_uncaught")

    def _stop_after(self, error: BaseException, traceback: TracebackType | None, kind: str) -> None:
        if cause := StopCause.after(error, traceback, self._application):
            frame = cause.scene.frames[cause.scene.focus]
            cause.hits, cause.is_unconditional = self._breakpoints.hit_by_exception(frame, kind.__eq__), False
            if cause.hits:
                self._stop(cause)
