"""Runs the user's code in the worker with no stop: on a thread of the agent's, or with `await` on the worker's loop."""

from __future__ import annotations

import sys
import time
from functools import partial

from . import awaited, greenlets, lines, source, tasks
from .guard import interruption
from .guard.expression import EXITS
from .printed import Printed
from .typed_code import TypedCode
from .values.mask import Mask
from .values.messages import describe_exception
from .values.variables import describe_result

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from .protocol import RawEvaluation, RawVariable

NO_LOOP = "`await` needs a running asyncio loop, and this worker has none. `asyncio.run(...)` makes one."


class Execution:
    """Use it on a thread of its own, so that the agent's can interrupt it."""

    def __init__(self, text: str, seconds: float, masked: bool) -> None:
        self._text, self._seconds, self._masked = text, seconds, masked
        self._deadline = time.monotonic() + seconds
        builtins = vars(sys.modules["builtins"])
        self._namespace: dict[str, Any] = {**EXITS, "__name__": "__exec__", "__builtins__": builtins}

    def run(self) -> RawEvaluation:
        printed = Printed()
        try:
            result, error = printed.during(self._outcome)
        except interruption.Interrupted:
            result, error = None, f"It did not finish in {self._seconds:g} s, and was interrupted."
        greenlets.leave_thread()
        output = printed.text(self._text, self._mask if self._masked else None)
        return {"result": result, "error": error, "output": output}

    def _outcome(self) -> tuple[RawVariable | None, str | None]:
        try:
            code = TypedCode(self._text)
            self._add_loaded_modules(code)
            loops = tasks.running_loops() if code.awaits and "asyncio.events" in sys.modules else []
            if not code.awaits:
                value, error = self._call(code)
            elif loops:
                on_loop = partial(awaited.on_running_loop, loops[-1])
                value, error = awaited.wait(code.run_awaiting(self._namespace), self._is_overdue, on_loop)
            else:
                return None, NO_LOOP
            if error is not None:
                return None, self._describe(error)
            if not code.expression or (code.statements and value is None):
                return None, None
            shown = self._text, value, None, self._mask(), self._masked
            return interruption.run(self._is_overdue, describe_result, *shown), None
        except source.COMPILE_ERRORS as error:
            return None, self._describe(error)

    def _add_loaded_modules(self, code: TypedCode) -> None:
        """A package that the worker has loaded needs no import."""
        parts = (each for part in (code.statements, code.expression) if part for each in lines.nested(part))
        names = {name for each in parts for name in each.co_names} - self._namespace["__builtins__"].keys()
        self._namespace.update((name, sys.modules[name]) for name in names if name in sys.modules)

    def _call(self, code: TypedCode) -> tuple[object, BaseException | None]:
        def attempt() -> tuple[object, BaseException | None]:
            try:
                return code.run(self._namespace, self._namespace), None
            except BaseException as error:  # even `exit()` must not end the service
                if type(error) is interruption.Interrupted:
                    raise
                return None, error

        return interruption.run(self._is_overdue, attempt)

    def _describe(self, error: BaseException) -> str:
        return describe_exception(error, self._masked, [self._namespace])

    def _mask(self) -> Mask:
        return Mask.of_scopes([self._namespace])

    def _is_overdue(self, _: float = 0) -> bool:
        return time.monotonic() > self._deadline
