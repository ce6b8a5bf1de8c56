"""Runs the user's expression or statements in a stopped frame."""

from __future__ import annotations

import time

from .. import source
from ..errors import AgentError
from ..guard import interruption
from ..guard.ownership import pass_on
from ..values.render import describe_exception
from ..values.variables import describe_result

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from types import FrameType

    from ..protocol import RawVariable, RemoteError
    from ..values.variables import Handles
    from .scopes import Scopes

    OnOutcome = Callable[[RawVariable | None, RemoteError | None], None]


class Evaluation:
    """One request to evaluate.

    It refers to no frame, so it keeps nothing alive if the thread resumes before it runs.
    """

    def __init__(self, depth: int, text: str, deadline: float, masked: bool, reply: OnOutcome) -> None:
        self.depth, self.deadline = depth, deadline
        self._text, self._masked = text, masked
        self._replies = [reply]  # emptied by whichever comes first, the result or the deadline, so there is one reply
        self._has_started = False

    @property
    def is_answered(self) -> bool:
        return not self._replies

    def run(self, frame: FrameType, scopes: Scopes, handles: Handles) -> None:
        """Runs on the held thread."""
        self._has_started = True
        if self.is_answered:
            return
        try:
            self._reply(*interruption.run(self._is_overdue, self._outcome, frame, scopes, handles))
        except interruption.Interrupted:
            self.give_up()

    def give_up(self) -> None:
        """Replies with a time-out, and has the evaluation interrupted.

        A blocking call is interrupted once it returns.
        """
        self.deadline = 0.0
        problem = (
            "did not finish in time, and was interrupted" if self._has_started else "waited for an earlier one in vain"
        )
        hint = "The stop still holds. A blocking call keeps its thread until it returns; variables can still be read."
        self._reply(None, AgentError("TIMEOUT", f"The expression {problem}.", hint).fields)

    def abandon(self) -> None:
        self._reply(None, not_stopped().fields)

    def _is_overdue(self, _: float) -> bool:
        return time.monotonic() > self.deadline

    def _reply(self, result: RawVariable | None, error: RemoteError | None) -> None:
        replies, self._replies = self._replies, []
        for reply in replies:
            reply(result, error)

    def _outcome(
        self, frame: FrameType, scopes: Scopes, handles: Handles
    ) -> tuple[RawVariable | None, RemoteError | None]:
        try:
            is_expression, value = _execute(self._text, frame, scopes)
            return describe_result(self._text, value, handles, self._masked) if is_expression else None, None
        except BaseException as error:  # even `exit()` must not end the service
            pass_on()
            message = describe_exception(error, self._masked, [scopes.variables(frame)])
            return None, AgentError("EVALUATION_FAILED", message, "The stop still holds.").fields


def not_stopped() -> AgentError:
    return AgentError("NOT_STOPPED", "That thread has resumed.", "Wait for the next stop.")


def _execute(text: str, frame: FrameType, scopes: Scopes) -> tuple[bool, object]:
    try:
        code, is_expression = source.compile_quietly(text.strip(), "<evaluate>", "eval"), True
    except SyntaxError:
        code, is_expression = source.compile_quietly(text.strip(), "<evaluate>", "exec"), False
    # One namespace, so that comprehensions and lambdas see the locals too.
    before = {**frame.f_globals, **scopes.variables(frame)}
    before.setdefault("__builtins__", frame.f_builtins)  # or `eval` would add the agent's, with its own importer
    namespace = dict(before)
    try:
        return is_expression, eval(code, namespace)
    finally:
        for name, value in list(namespace.items()):
            if name not in before or before[name] is not value:
                scopes.assign(frame, name, value)
