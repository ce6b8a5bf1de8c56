"""Runs the user's expression or statements in a stopped frame."""

from __future__ import annotations

import ctypes
import sys
import time
from types import FrameType
from typing import Callable

from .. import native
from ..capi import c_function
from ..failure import Failure
from ..lines import CO_OPTIMIZED
from ..values.render import describe_exception
from ..values.variables import Handles, describe_result

_raise_in_thread = c_function("PyThreadState_SetAsyncExc", ctypes.c_int, ctypes.c_ulong, ctypes.py_object)


class Interrupted(BaseException):
    """Raised inside an evaluation that has run out of time."""


class Evaluation:
    def __init__(
        self,
        ident: int,
        frame: FrameType,
        source: str,
        timeout: float,
        handles: Handles,
        masked: bool,
        reply: Callable[..., None],
    ) -> None:
        self.deadline = time.monotonic() + timeout
        self.finished = False
        self._ident, self._frame, self._source, self._handles, self._reply = ident, frame, source, handles, reply
        self._masked, self._started = masked, False
        self._decided = native.new_lock()  # taken by whichever comes first: the result or the interruption
        self._interrupting = native.new_lock()

    def run(self) -> None:
        """Runs on the held thread."""
        outcome: dict[str, object] | None = None
        try:
            try:
                self._started = True
                if not self._decided.locked():
                    outcome = self._outcome()
            finally:
                if not self._decided.acquire(False):
                    outcome = None
                    self._absorb_interruption()
        except Interrupted:
            outcome = None
        self.finished = True
        if outcome:
            self._reply(**outcome)

    def interrupt(self) -> None:
        """Runs on the agent's thread. It stops Python code; a blocking call is stopped once it returns."""
        if self._decided.locked():
            return
        with self._interrupting:
            if not self._decided.acquire(False):
                return
            if self._started:
                _raise_in_thread(self._ident, Interrupted)
        problem = (
            "did not finish in time, and was interrupted" if self._started else "waited for an earlier one in vain"
        )
        hint = "The stop still holds. A blocking call keeps its thread until it returns; variables can still be read."
        failure = Failure("TIMEOUT", f"The expression {problem}.", hint)
        self._reply(error=failure.fields)

    def _absorb_interruption(self) -> None:
        """It must be raised here, not later in the service's code. CPython looks for one on each turn of a loop."""
        with self._interrupting:
            pass
        for _ in range(100):
            pass

    def _outcome(self) -> dict[str, object]:
        try:
            is_expression, value = _execute(self._source, self._frame)
            return {
                "result": describe_result(self._source, value, self._handles, self._masked) if is_expression else None
            }
        except Interrupted:
            raise
        except BaseException as error:  # even `exit()` must not end the service
            return {
                "error": Failure(
                    "EVALUATION_FAILED", describe_exception(error, self._masked), "The stop still holds."
                ).fields
            }


def _execute(source: str, frame: FrameType) -> tuple[bool, object]:
    try:
        code, is_expression = compile(source.strip(), "<evaluate>", "eval", dont_inherit=True), True
    except SyntaxError:
        code, is_expression = compile(source.strip(), "<evaluate>", "exec", dont_inherit=True), False
    # One namespace, so that comprehensions and lambdas see the locals too.
    before = {**frame.f_globals, **frame.f_locals}
    namespace = dict(before)
    try:
        return is_expression, eval(code, namespace)
    finally:
        changed = {name: value for name, value in namespace.items() if name not in before or before[name] is not value}
        changed.pop("__builtins__", None)
        _assign(frame, changed)


def _assign(frame: FrameType, values: dict[str, object]) -> None:
    if not values:
        return
    local_names = {*frame.f_code.co_varnames, *frame.f_code.co_cellvars, *frame.f_code.co_freevars}
    variables = frame.f_locals
    for name, value in values.items():
        is_global = name in frame.f_globals and name not in local_names and name not in variables
        (frame.f_globals if is_global else variables)[name] = value
    if sys.version_info < (3, 13) and frame.f_code.co_flags & CO_OPTIMIZED:
        c_function("PyFrame_LocalsToFast", None, ctypes.py_object, ctypes.c_int)(frame, 0)
