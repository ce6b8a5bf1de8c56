"""A message with expressions in braces, such as `order {order.id} costs {total}`. `{{` and `}}` are plain braces."""

from __future__ import annotations

from types import CodeType, FrameType

from ..failure import Failure
from ..values.render import describe_exception, render

VALUE_CHARS = 500


class Logpoint:
    def __init__(self, message: str, masked: bool) -> None:
        self._masked = masked
        self._parts: list[tuple[str, CodeType | None]] = []
        while message:
            if message.startswith(("{{", "}}")):
                text, code, length = message[0], None, 2
            elif message[0] == "{":
                text, code = _expression_at_start(message)
                length = len(text) + 2
            else:
                text, code, length = message[0], None, 1
            self._parts.append((text, code))
            message = message[length:]

    def text(self, frame: FrameType) -> str:
        namespace = {**frame.f_globals, **frame.f_locals}
        return "".join(self._value(text, code, namespace) if code else text for text, code in self._parts)

    def _value(self, source: str, code: CodeType, namespace: dict[str, object]) -> str:
        try:
            return render(eval(code, namespace), VALUE_CHARS, masked=self._masked, name=source.strip())[0]
        except Exception as error:
            return f"<{describe_exception(error, self._masked)}>"


def _expression_at_start(message: str) -> tuple[str, CodeType]:
    """It ends at the first closing brace before which it is valid Python, so it may hold braces of its own."""
    for end, character in enumerate(message):
        if character == "}":
            try:
                return message[1:end], compile(message[1:end].strip(), "<logpoint>", "eval", dont_inherit=True)
            except (SyntaxError, ValueError):
                continue
    raise Failure(
        "INVALID_ARGUMENT",
        f"The log message has no Python expression at {message[:40]!r}.",
        "Write {{ for a plain brace.",
    )
