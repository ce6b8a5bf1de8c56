"""One stopped thread. It keeps its own deadline, so it resumes even if nothing else is left running."""

from __future__ import annotations

import time
from _queue import Empty, SimpleQueue
from types import FrameType

from ..failure import Failure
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
        self._evaluation: Evaluation | None = None

    def wait(self) -> str:
        """Runs on the held thread. Returns how to go on: continue, over, in, out or expired."""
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
        if self._evaluation:
            self._evaluation.interrupt()

    def tick(self) -> None:
        if self._evaluation and time.monotonic() > min(self._evaluation.deadline, self.grant.deadline):
            self._evaluation.interrupt()

    def variables(self, frame: int, scope: str, ref: int | None, start: int, count: int) -> object:
        if ref is not None:
            return list_children(self.handles.get(ref), self.handles, start, count)
        namespace = self.frames[frame].f_globals if scope == "globals" else self.frames[frame].f_locals
        return list_scope(namespace, self.handles, start, count)

    def evaluate(self, ticket: int, frame: int, expression: str, timeout: float) -> None:
        """The result follows as an event. It runs on the held thread, with that thread's context and connections."""
        if self._evaluation and not self._evaluation.finished:
            raise Failure(
                "EVALUATION_FAILED",
                "This thread is still running an earlier expression.",
                "Variables can be read meanwhile. A blocking call cannot be interrupted, so wait for it to return.",
            )

        def reply(**outcome: object) -> None:
            self._wire.send(event="evaluated", ticket=ticket, **outcome)

        self._evaluation = Evaluation(self.ident, self.frames[frame], expression, timeout, self.handles, reply)
        self._orders.put(self._evaluation)
