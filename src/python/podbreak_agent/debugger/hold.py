"""One stopped thread. It keeps its own deadline, so it resumes even if nothing else is left running."""

from __future__ import annotations

import time
from _queue import Empty, SimpleQueue
from types import FrameType

from ..values.variables import Handles, list_children, list_scope
from ..wire import Wire
from .budget import Grant
from .evaluation import Evaluation


class Hold:
    def __init__(self, number: int, ident: int, frames: list[FrameType], grant: Grant, wire: Wire) -> None:
        self.number, self.ident, self.frames, self.grant = number, ident, frames, grant
        self.handles = Handles()
        self._wire = wire
        self._orders: SimpleQueue[str | Evaluation] = SimpleQueue()
        self._evaluations: list[Evaluation] = []

    def wait(self) -> str:
        """Runs on the held thread. Returns how to go on: continue, over, in, out, ignore or expired."""
        while (remaining := self.grant.deadline - time.monotonic()) > 0:
            try:
                order = self._orders.get(timeout=remaining)
            except Empty:
                break
            if isinstance(order, str):
                return order
            order.run()
        return "expired"

    def release(self, how: str) -> None:
        self._orders.put(how)

    def abort(self) -> None:
        self.release("continue")
        for evaluation in self._evaluations:
            evaluation.interrupt()

    def tick(self) -> None:
        self._evaluations = [evaluation for evaluation in self._evaluations if not evaluation.finished]
        for evaluation in self._evaluations:
            if time.monotonic() > min(evaluation.deadline, self.grant.deadline):
                evaluation.interrupt()

    def variables(self, frame: int, scope: str, ref: int | None, start: int, count: int, masked: bool) -> object:
        if ref is not None:
            return list_children(self.handles.get(ref), self.handles, start, count, masked)
        namespace = self.frames[frame].f_globals if scope == "globals" else self.frames[frame].f_locals
        return list_scope(namespace, self.handles, start, count, masked)

    def evaluate(self, ticket: int, frame: int, expression: str, timeout: float, masked: bool) -> None:
        """The result follows as an event. It runs on the held thread, with that thread's context and connections."""

        def reply(**outcome: object) -> None:
            self._wire.send(event="evaluated", ticket=ticket, **outcome)

        evaluation = Evaluation(self.ident, self.frames[frame], expression, timeout, self.handles, masked, reply)
        self._evaluations.append(evaluation)
        self._orders.put(evaluation)
