"""Breakpoints on exceptions.

A class's name, or `raised`, stops where the exception first reaches the application. `user_uncaught` stops when it
leaves the application for a library, and `uncaught` when it ends a thread: both show where it was raised.
"""

from __future__ import annotations

import sys
from types import FrameType, TracebackType
from typing import Any, Callable, Optional

from .. import capture, raising
from ..engine import Engine
from ..process import Application
from ..trigger import Trigger
from .occasion import Occasion

# Holds the thread if the function that it is given finds an occasion. It absorbs that function's faults.
StopFor = Callable[[Callable[[], Optional[Occasion]]], None]
AFTERWARDS = ("uncaught", "user_uncaught")


class ExceptionBreakpoints:
    def __init__(self, engine: Engine, application: Application, stop_for: StopFor) -> None:
        self._engine, self._application, self._stop_for = engine, application, stop_for
        self._wanted: dict[str, tuple[str, Trigger]] = {}
        self._hooked: list[tuple[Any, Any, Any]] = []

    def replace(self, wanted: dict[str, tuple[str, Trigger]]) -> None:
        """Each has a class's name or a filter, by id."""
        kinds, earlier = ({kind for kind, _ in each.values()} for each in (wanted, self._wanted))
        self._wanted = wanted
        if (kinds - {"uncaught"}) != (earlier - {"uncaught"}):
            self._engine.watch_exceptions((self._on_raise, self._on_unwind) if kinds - {"uncaught"} else None)
        if "uncaught" not in kinds:
            self.unhook()
        elif not self._hooked:
            self._hook(sys, lambda _, error, __: error)
            self._hook(sys.modules.get("threading"), lambda details: details.exc_value)

    def unhook(self) -> None:
        while self._hooked:
            module, ours, theirs = self._hooked.pop()
            if module.excepthook is ours:
                module.excepthook = theirs

    def _hook(self, module: Any, error_in: Callable[..., BaseException | None]) -> None:
        if module is None:
            return
        theirs = module.excepthook

        def ours(*arguments: object) -> None:
            error = error_in(*arguments)
            try:
                if error and not isinstance(error, (SystemExit, KeyboardInterrupt)):
                    self._stop_for(lambda: self._after(error, error.__traceback__, "uncaught"))
            finally:
                theirs(*arguments)

        self._hooked.append((module, ours, theirs))
        module.excepthook = ours

    def _on_raise(self, frame: FrameType, error: BaseException, traceback: TracebackType | None) -> None:
        def matches(kind: str) -> bool:
            return kind not in AFTERWARDS and raising.is_named(error, "Exception" if kind == "raised" else kind)

        def occasion() -> Occasion | None:
            if raising.first_reaches(self._application, frame, traceback) and (hits := self._fired(matches, frame)):
                return Occasion("exception", capture.service_stack(frame), hits, False, error)
            return None

        self._stop_for(occasion)

    def _on_unwind(self, frame: FrameType, error: BaseException, traceback: TracebackType | None) -> None:
        owns = self._application.owns_frame

        def occasion() -> Occasion | None:
            if not owns(frame) or (frame.f_back and owns(frame.f_back)) or not raising.is_named(error, "Exception"):
                return None
            # It may have left the application before, and come back through a middleware or a decorator.
            owned = [owns(each) for each, _ in raising.passed_through(traceback)]
            has_left = any(inner and not outer for outer, inner in zip(owned, owned[1:]))
            return None if has_left else self._after(error, traceback, "user_uncaught")

        self._stop_for(occasion)

    def _after(self, error: BaseException, traceback: TracebackType | None, kind: str) -> Occasion | None:
        occasion = Occasion.after(error, traceback)
        if occasion is None:
            return None
        frame = occasion.frames[capture.first_in_application(occasion.frames, self._application)]
        hits = self._fired(kind.__eq__, frame)
        return occasion._replace(hits=hits, is_due=False) if hits else None

    def _fired(self, matches: Callable[[str], bool], frame: FrameType) -> list[str]:
        return [name for name, (kind, trigger) in self._wanted.items() if matches(kind) and trigger.fires(frame)]
