"""Decides whether a breakpoint or snapshot fires, and remembers why it did not."""

from __future__ import annotations

import os
import time

from . import frame_locals, lines, process, shipped, source
from .errors import AgentError
from .guard.budget import Budget
from .guard.expression import Expression
from .guard.ownership import pass_on
from .paths import real_path
from .values.messages import describe_exception

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from types import CodeType, FrameType

    from .protocol import LineReport, Tally

MAX_CODE_OBJECTS = 32
DESCRIBE_EVERY_S = 1  # masking an error's message is too slow for each pass


class Trigger:
    """With `admits`, it fires only where that is true: in the requests that were chosen."""

    def __init__(self, condition: str | None, admits: Callable[[], object] | None = None) -> None:
        self.budget, self._admits = Budget(), admits
        self._condition = _compile(condition) if condition else None
        self._reached = self._false = self._raised = self._elsewhere = 0
        self._last_error, self._describe_at = "", 0.0

    def is_new_pass(self, frame: FrameType) -> bool:
        """False if the event only repeats one that was already seen."""
        return True

    def fires(self, frame: FrameType) -> bool:
        if self.budget.off_because:
            return False
        if self._admits and not self._admits():
            self._elsewhere += 1
            return False
        return self.holds(frame)

    def holds(self, frame: FrameType) -> bool:
        self._reached += 1
        return self._condition is None or bool(self.budget.spend(self._evaluate, self._condition, frame))

    def tally(self) -> Tally:
        return {
            "reached": self._reached,
            "false": self._false,
            "raised": self._raised,
            "error": self._last_error,
            "elsewhere": self._elsewhere,
        }

    def report(self) -> LineReport:
        """The report of an exception's trigger, which has no file that could be missing or have a copy."""
        return {**self.tally(), "loaded": True, "copies": []}

    def _evaluate(self, condition: Expression, frame: FrameType) -> bool:
        """A condition that raises counts as false: a typing mistake must not stop every request."""
        try:
            if condition.value(frame):
                return True
            self._false += 1
        except BaseException as error:  # even `exit()` must not end the service
            pass_on()
            if time.monotonic() > self._describe_at:
                self._last_error = describe_exception(error, scopes=[frame_locals.variables(frame)])
                self._describe_at = time.monotonic() + DESCRIBE_EVERY_S
            self._raised += 1
        return False


class LineTrigger(Trigger):
    def __init__(
        self, module: CodeType, line: int, condition: str | None, admits: Callable[[], object] | None = None
    ) -> None:
        super().__init__(condition, admits)
        self.file = real_path(module.co_filename)
        self.line = lines.bind(module, line)
        self.place, self._patched = (self.file, self.line), source.patched_texts().get(self.file)
        # By identity, since hashing a code object is slow. Holding it keeps its id from being used again.
        self._revisits: dict[int, tuple[set[int], CodeType]] = {}

    def is_outdated(self) -> bool:
        """Whether a patch of its file has come, changed or gone since, so that its line may be another."""
        return source.patched_texts().get(self.file) != self._patched

    def is_new_pass(self, frame: FrameType) -> bool:
        """False if CPython is reporting the line a second time within one pass, or if it may be another line now."""
        code = frame.f_code
        if code.co_name == lines.ANNOTATIONS or self.is_outdated():
            return False
        known = self._revisits.get(id(code))
        if known is None:
            if len(self._revisits) > MAX_CODE_OBJECTS:
                self._revisits.clear()
            known = self._revisits[id(code)] = lines.revisits(code, self.line), code
        return frame.f_lasti not in known[0]

    def report(self) -> LineReport:
        own = shipped.place_of(self.file)
        tail, name = "/" + "/".join(own.split("/")[-2:]), os.path.basename(own)
        namesakes = {real_path(file) for file in process.loaded_modules() if os.path.basename(file) == name}
        copies = sorted(file for file in namesakes - {own} if file.endswith(tail) or _same_text(file, own))
        return {**self.tally(), "loaded": own in namesakes, "copies": copies}


def _same_text(one: str, other: str) -> bool:
    try:
        return source.read(one) == source.read(other)
    except AgentError:
        return False


def _compile(condition: str) -> Expression:
    try:
        return Expression(condition, "<condition>")
    except source.COMPILE_ERRORS as error:
        raise AgentError(
            "INVALID_ARGUMENT", f"The condition is not a Python expression: {error}.", "Correct it."
        ) from None
