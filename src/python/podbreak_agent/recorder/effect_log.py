"""The queries and outgoing calls of a recording, each at the application's line that caused it."""

from __future__ import annotations

from .. import native, templates
from ..guard.postponing import CONTROL_FLOW
from ..values.render import type_name
from .effects import Effect, status_of

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import FrameType

    from .calls import Call
    from .effects import Source

ENTRY_BYTES = 150
SEPARATE = 200  # past so many, one that repeats an earlier one at the same line is added to it


class EffectLog:
    def __init__(self) -> None:
        self.all: list[Effect] = []
        self.bytes = 0
        # By the id of the library's frame. There is no effect for a frame that is part of another's.
        self.open: dict[int, tuple[Effect | None, Call | None, float, int]] = {}
        self._latest: dict[object, Effect] = {}

    def is_under_way(self, frame: FrameType) -> bool:
        return id(frame) in self.open and self.open[id(frame)][3] == id(frame.f_code)

    def begin(self, frame: FrameType, source: Source | None, call: Call | None, now: float) -> None:
        effect = None
        if source and source.is_answer:
            sent = self.all[-1] if self.all else None
            effect = sent if sent and sent.method and sent.status is None and sent.error is None else None
        elif source and (read := source.read(frame)):
            # SQLAlchemy runs an asynchronous driver in another greenlet, where its own frame is not on the stack.
            is_seen = any(
                each and by is call and each.text == read[1] and code != id(frame.f_code)
                for each, by, _, code in list(self.open.values())
            )
            function, line, step = (call.function, call.line, call.nearest_step()) if call else (None, 0, 0)
            effect = None if is_seen else Effect(*read, function, line, step, now)
            if effect:
                effect.template = _template_above(frame, call)
        if call and effect:
            call.query = None  # the library's frame tells more than the line did
        self.open[id(frame)] = effect, call, now, id(frame.f_code)

    def on_raise(self, frame: FrameType, error: BaseException) -> None:
        effect = self.open[id(frame)][0] if id(frame) in self.open else None
        if effect and not issubclass(type(error), CONTROL_FLOW):
            effect.error = type_name(error)

    def end(self, frame: FrameType, result: object, now: float) -> None:
        effect, _, began_at, _ = self.open.pop(id(frame))
        if effect:
            effect.seconds += now - began_at
            if result is not None:
                effect.error, effect.status = None, status_of(result) if effect.method else None
            if began_at == effect.began_at:
                self._add(effect)

    def on_line(self, frame: FrameType, call: Call, now: float) -> None:
        """For a function that may call a driver written in C. Such a query's time is that of its whole line."""
        self.end_of_line(call, now)
        if call.function.drivers and (statement := call.function.drivers.statement(frame)):
            call.query = Effect("", statement, call.function, call.line, call.nearest_step(), now)

    def end_of_line(self, call: Call, now: float) -> None:
        if effect := call.query:
            call.query, effect.seconds = None, now - effect.began_at
            self._add(effect)

    def unfinished(self, now: float) -> list[Effect]:
        """Those that were still waiting when the recording ended."""
        waiting = [effect for effect, *_ in list(self.open.values()) if effect]
        for effect in waiting:
            effect.seconds, effect.error = now - effect.began_at, "unfinished"
        return [effect for effect in waiting if effect not in self.all]

    def _add(self, effect: Effect) -> None:
        key = effect.method, effect.text, id(effect.function), effect.line, effect.template, effect.status, effect.error
        earlier = self._latest.get(key)
        if earlier and len(self.all) >= SEPARATE:
            earlier.count += 1
            earlier.seconds += effect.seconds
        else:
            self._latest[key] = effect
            self.all.append(effect)
            self.bytes += len(effect.text) + ENTRY_BYTES


def _template_above(frame: FrameType, call: Call | None) -> tuple[str, int] | None:
    """The innermost template between the library's frame and the application's call."""
    for each in native.stack(frame):
        if call and each.f_code is call.code:
            break
        if place := templates.place_of(each, each.f_lineno):
            return place["file"], place["line"]
    return None
