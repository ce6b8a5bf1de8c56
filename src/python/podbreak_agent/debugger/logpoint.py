"""A message with expressions in braces, such as `order {order.id} costs {total}`. `{{` and `}}` are plain braces."""

from __future__ import annotations

from .. import frame_locals, source
from ..errors import AgentError
from ..guard.expression import Expression
from ..guard.ownership import pass_on
from ..values.messages import describe_exception
from ..values.render import render

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import FrameType

VALUE_CHARS = 500
LINE_CHARS = 2000  # the host keeps no more


class Logpoint:
    def __init__(self, message: str, masked: bool) -> None:
        self._masked = masked
        self._parts: list[tuple[str, Expression | None]] = []
        plain = ""
        while message:
            if message[0] == "{" and not message.startswith("{{"):
                text, expression = _expression_at_start(message)
                self._parts += (plain, None), (text.strip(), expression)
                plain, message = "", message[len(text) + 2 :]
            else:
                plain, message = plain + message[0], message[2 if message.startswith(("{{", "}}")) else 1 :]
        self._parts.append((plain, None))

    def text(self, frame: FrameType) -> str:
        line = ""
        for text, expression in self._parts:
            line += self._value(text, expression, frame) if expression else text
            if len(line) > LINE_CHARS:
                break
        return line

    def _value(self, text: str, expression: Expression, frame: FrameType) -> str:
        scopes = map(frame_locals.variables, [frame])  # lazy, since most values need no mask
        try:
            return render(expression.value(frame), VALUE_CHARS, masked=self._masked, name=text, scopes=scopes).text
        except BaseException as error:  # even `exit()` must not end the service
            pass_on()
            return f"<{describe_exception(error, self._masked, [frame_locals.variables(frame)])}>"


def _expression_at_start(message: str) -> tuple[str, Expression]:
    """The expression ends at the first closing brace at which it is valid Python, so it may contain braces itself."""
    for end, character in enumerate(message):
        if character == "}":
            try:
                return message[1:end], Expression(message[1:end], "<logpoint>")
            except source.COMPILE_ERRORS:
                continue
    raise AgentError(
        "INVALID_ARGUMENT",
        f"The log message has no Python expression at {message[:40]!r}.",
        "Write {{ for a plain brace.",
    )
