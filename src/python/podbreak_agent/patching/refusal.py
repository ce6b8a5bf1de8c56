"""Why an edit cannot be made to behave as it would after a restart."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ..protocol import RawRefusal


class Refusal(Exception):
    """`line` is in the new text. `reason` is a sentence."""

    def __init__(self, line: int, reason: str) -> None:
        super().__init__(reason)
        self.line, self.reason = line, reason

    def about(self, file: str) -> RawRefusal:
        return {"file": file, "line": self.line, "reason": self.reason}
