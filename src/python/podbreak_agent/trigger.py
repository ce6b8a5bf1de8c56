"""Decides whether a breakpoint or snapshot fires, and remembers why it did not."""

from __future__ import annotations

import os
from types import CodeType, FrameType

from . import lines, process
from .failure import Failure
from .values.render import describe_exception


class Trigger:
    def __init__(self, condition: str | None) -> None:
        self._condition = _compile(condition) if condition else None
        self._reached = self._false = self._raised = 0
        self._last_error = ""

    def fires(self, frame: FrameType) -> bool:
        """A condition that raises counts as false: a typing mistake must not stop every request."""
        self._reached += 1
        if self._condition is None:
            return True
        try:
            if eval(self._condition, {**frame.f_globals, **frame.f_locals}):
                return True
            self._false += 1
        except Exception as error:
            self._raised += 1
            self._last_error = describe_exception(error)
        return False

    def report(self) -> dict[str, object]:
        return {"reached": self._reached, "false": self._false, "raised": self._raised, "error": self._last_error}


class LineTrigger(Trigger):
    def __init__(self, module: CodeType, line: int, condition: str | None) -> None:
        super().__init__(condition)
        self.file = os.path.realpath(module.co_filename)
        self.line = lines.bind(module, line)
        self._revisits: dict[CodeType, set[int]] = {}

    def fires_on_line_event(self, frame: FrameType) -> bool:
        code = frame.f_code
        if code not in self._revisits:
            self._revisits[code] = lines.revisits(code)
        return frame.f_lasti not in self._revisits[code] and self.fires(frame)

    def report(self) -> dict[str, object]:
        tail = "/" + "/".join(self.file.split("/")[-2:])
        name = os.path.basename(self.file)
        namesakes = {os.path.realpath(file) for file in process.loaded_modules() if os.path.basename(file) == name}
        copies = sorted(file for file in namesakes - {self.file} if file.endswith(tail) or _same_text(file, self.file))
        return {**super().report(), "loaded": self.file in namesakes, "copies": copies}


def _same_text(one: str, other: str) -> bool:
    try:
        return lines.read_source(one) == lines.read_source(other)
    except Failure:
        return False


def _compile(condition: str) -> CodeType:
    try:
        return compile(condition.strip(), "<condition>", "eval", dont_inherit=True)
    except (SyntaxError, ValueError) as error:
        raise Failure(
            "INVALID_ARGUMENT", f"The condition is not a Python expression: {error}.", "Correct it."
        ) from None
