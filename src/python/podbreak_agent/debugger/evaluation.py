"""Runs the user's expression or statements in a stopped frame."""

from __future__ import annotations

import time

from ..errors import AgentError
from ..guard import interruption
from ..guard.expression import EXITS
from ..guard.ownership import pass_on
from ..printed import Printed
from ..typed_code import TypedCode
from ..values.messages import describe_exception
from ..values.variables import describe_result

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from types import FrameType
    from typing import Any

    from ..protocol import RawVariable, RemoteError
    from ..values.variables import Handles
    from .scopes import Scopes

    Outcome = tuple[RawVariable | None, RemoteError | None]
    # The result, the error, what was printed, and whether an `await` ran.
    OnOutcome = Callable[[RawVariable | None, RemoteError | None, str, bool], None]


class Evaluation:
    """One request to evaluate.

    It refers to no frame, so it keeps nothing alive if the thread resumes before it runs.
    """

    def __init__(self, depth: int, text: str, deadline: float, masked: bool, reply: OnOutcome) -> None:
        self.depth, self.deadline = depth, deadline
        self._text, self._masked = text, masked
        self._replies = [reply]  # emptied by whichever comes first, the result or the deadline, so there is one reply
        self._has_started = self._awaits = False

    @property
    def is_answered(self) -> bool:
        return not self._replies

    def run(self, frame: FrameType, scopes: Scopes, handles: Handles) -> None:
        """Runs on the held thread."""
        self._has_started = True
        if self.is_answered:
            return
        printed = Printed()
        try:
            result, error = printed.during(self._outcome, frame, scopes, handles)
            self._reply(result, error, printed.text(self._text, handles.result_mask if self._masked else None))
        except interruption.Interrupted:
            self.give_up()

    def give_up(self) -> None:
        """Replies with a time-out, and has the evaluation interrupted.

        A blocking call is interrupted once it returns.
        """
        self.deadline = 0.0
        problem = "did not finish in time, and was interrupted"
        if not self._has_started:
            problem = "did not start in time, because an earlier one was still running"
        hint = "A blocking call keeps its thread until it returns; variables can still be read."
        if self._awaits:
            hint = "It may have waited for another task, and no other task runs while their event loop is stopped."
        self._reply(None, AgentError("TIMEOUT", f"The expression {problem}.", f"The stop still holds. {hint}").fields)

    def abandon(self) -> None:
        self._reply(None, not_stopped().fields)

    def _is_overdue(self, _: float = 0) -> bool:
        return time.monotonic() > self.deadline

    def _reply(self, result: RawVariable | None, error: RemoteError | None, output: str = "") -> None:
        replies, self._replies = self._replies, []
        for reply in replies:
            reply(result, error, output, self._awaits)

    def _outcome(self, frame: FrameType, scopes: Scopes, handles: Handles) -> Outcome:
        try:
            code = TypedCode(self._text)
            value = self._execute(code, frame, scopes)
            if not code.expression or (code.statements and value is None):
                return None, None
            mask = handles.result_mask()
            shown = interruption.run(self._is_overdue, describe_result, self._text, value, handles, mask, self._masked)
            return shown, None
        except AgentError as refused:
            self._awaits = False
            return None, refused.fields
        except BaseException as error:  # even `exit()` must not end the service
            pass_on()
            message = describe_exception(_unwrapped(error), self._masked, [scopes.variables(frame)])
            return None, AgentError("EVALUATION_FAILED", message, "The stop still holds.").fields

    def _execute(self, code: TypedCode, frame: FrameType, scopes: Scopes) -> object:
        namespace = scopes.namespace(frame)
        for name, stand_in in {**EXITS, "help": _help_with(frame.f_builtins["__import__"])}.items():
            namespace.setdefault(name, stand_in)
        before = dict(namespace)
        try:
            if not code.awaits:
                return interruption.run(self._is_overdue, _run, code, namespace, scopes.variables(frame))
            from .. import awaited
            from .awaiting import on_loop_of_this_thread

            self._awaits = True
            value, error = awaited.wait(code.run_awaiting(namespace), self._is_overdue, on_loop_of_this_thread)
            if error is not None:
                raise _Raised(error)
            return value
        finally:
            scopes.take_changes(frame, before, namespace)


class _Raised(Exception):
    """Carries the user's error through a generator, which would turn a StopIteration into a RuntimeError."""


def _unwrapped(error: BaseException) -> Any:
    """The user's error. Do not store it in a variable: that makes a cycle, which keeps the stopped frames alive."""
    return error.args[0] if type(error) is _Raised else error


def _run(code: TypedCode, namespace: dict[str, object], own: dict[str, object]) -> object:
    try:
        return code.run(namespace, own)
    except StopIteration as error:
        raise _Raised(error) from None


def not_stopped() -> AgentError:
    return AgentError("NOT_STOPPED", "That thread has resumed.", "Wait for the next stop.")


def _help_with(service_import: Callable[[str], Any]) -> Callable[..., None]:
    """Python's own `help` would read the service's input, or start a pager on its terminal."""

    def help(thing: object = "Call help(OBJECT).") -> None:
        pydoc = service_import("pydoc")
        print(thing if thing is help.__defaults__[0] else pydoc.render_doc(thing, "Help on %s:", 0, pydoc.plaintext))  # type: ignore[index]

    return help
