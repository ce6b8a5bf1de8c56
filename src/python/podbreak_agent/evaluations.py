"""The expressions that a snapshot evaluates at each hit. Whatever goes wrong with one is that one's error."""

from __future__ import annotations

from .errors import AgentError
from .guard.budget import Budget
from .guard.expression import Expression
from .guard.ownership import pass_on
from .printed import Printed
from .source import COMPILE_ERRORS
from .values.messages import exception_message
from .values.render import type_name
from .values.variables import describe_result

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import FrameType

    from .protocol import RawEvaluation, RawVariable
    from .values.mask import Mask


class SnapshotExpression:
    def __init__(self, text: str, masked: bool) -> None:
        self._text, self._masked, self._budget = text, masked, Budget()
        try:
            self._expression: Expression | str = Expression(text, "<eval>")
        except COMPILE_ERRORS as error:
            self._expression = f"{type_name(error)}: {getattr(error, 'msg', error)}"
        except AgentError as error:
            self._expression = f"{error} {error.fields['hint']}"

    def evaluate(self, frame: FrameType, names: dict[str, object], mask: Mask) -> RawEvaluation:
        """Runs on the service's thread. `names` are variables beside the frame's own."""
        if isinstance(self._expression, str):
            return {"result": None, "error": self._expression, "output": ""}
        printed = Printed()
        outcome = printed.during(self._budget.spend, self._outcome, self._expression, frame, names, mask)
        result, error = outcome or (None, f"It was switched off: {self._budget.off_because}.")
        output = printed.text(self._text, (lambda: mask) if self._masked else None)
        return {"result": result, "error": error, "output": output}

    def _outcome(
        self, expression: Expression, frame: FrameType, names: dict[str, object], mask: Mask
    ) -> tuple[RawVariable | None, str | None]:
        try:
            value = expression.value(frame, names)
            return describe_result(self._text, value, None, mask, self._masked, "unknown"), None
        except BaseException as error:  # even `exit()` must not end the service
            pass_on()
            return None, f"{type_name(error)}: {exception_message(error, mask if self._masked else None)}"
