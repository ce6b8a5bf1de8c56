"""The exceptions of a recording: each once, and whether the application's own code caught it."""

from __future__ import annotations

from .. import raising
from ..values import contents
from ..values.messages import exception_message
from ..values.render import type_name
from .calls import Raised
from .functions import Function

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import TracebackType

    from ..values.mask import Mask
    from .calls import Call
    from .functions import Functions

SHOWN_AT_A_LINE = 3  # of one class; later ones are only counted
ENTRY_BYTES = 150
MAX_KNOWN = 1000


class ExceptionLog:
    def __init__(self, functions: Functions, mask: Mask | None) -> None:
        self._functions, self._mask = functions, mask
        self.bytes = 0
        self._by_id: dict[int, Raised] = {}
        self._at: dict[tuple[int, int, str], list[Raised]] = {}

    def on_raise(
        self, call: Call, line: int, error: BaseException, traceback: TracebackType | None
    ) -> tuple[Raised, bool]:
        """Also says whether it gets a step. An id may be used again, so only one that has a frame below is known."""
        below = raising.passed_through(traceback and traceback.tb_next)
        raised = self._by_id.get(id(error))
        if raised is None or not any(type(self._functions.of(frame.f_code)) is Function for frame, _ in below):
            raised = self._add(call, line, error)
            is_shown = len(self._at[id(call.function), line, raised.kind]) <= SHOWN_AT_A_LINE
        else:
            is_shown = raised.step > 0
        if (earlier := call.errors.get(id(error))) and earlier is not raised:
            earlier.is_handled = True
        if len(call.errors) > MAX_KNOWN:
            self.on_end(call, None)
        call.errors[id(error)] = call.leaving = raised
        return raised, is_shown

    def on_end(self, call: Call, leaving: Raised | None) -> None:
        """Every exception that reached the call, but for the one that ends it, was caught in it."""
        for raised in call.errors.values():
            raised.is_handled = raised.is_handled or raised is not leaving
        call.errors = {}

    def all(self) -> list[Raised]:
        """Of those past the first few at a line, the last is kept if nothing caught it."""
        kept = []
        for found in list(self._at.values()):
            shown, rest = found[:SHOWN_AT_A_LINE], found[SHOWN_AT_A_LINE:]
            if rest and not rest[0].is_handled:
                rest[0].step, shown[-1].count = shown[-1].step, shown[-1].count - 1
                shown += rest
            kept += shown
        return sorted(kept, key=lambda each: each.step)

    def _add(self, call: Call, line: int, error: BaseException) -> Raised:
        if len(self._by_id) > MAX_KNOWN:
            self._by_id.clear()
        if context := call.errors.get(id(contents.exception_field(error, "__context__"))):
            context.is_replaced = True
        raised = self._by_id[id(error)] = Raised(
            type_name(error), exception_message(error, self._mask), call.function, line
        )
        found = self._at.setdefault((id(call.function), line, raised.kind), [])
        if len(found) >= SHOWN_AT_A_LINE:
            found[SHOWN_AT_A_LINE - 1].count += 1
        else:
            self.bytes += len(raised.message) + ENTRY_BYTES
        found[SHOWN_AT_A_LINE:] = [raised]
        return raised
