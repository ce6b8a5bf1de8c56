"""One stopped thread. It keeps its own deadline, so it resumes even if nothing else is left running."""

from __future__ import annotations

import time
from _queue import Empty, SimpleQueue

from .. import native
from ..guard.ownership import pass_on
from ..values.variables import Handles, list_children, list_scope
from .evaluation import Evaluation, not_stopped
from .scopes import Scopes

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import FrameType

    from ..wire import Wire
    from .budget import Grant


class Hold:
    """For the calling thread."""

    def __init__(self, number: int, frames: list[FrameType], scopes: Scopes, grant: Grant, wire: Wire) -> None:
        self.number, self.frames, self.scopes, self.grant = number, frames, scopes, grant
        self.ident, self.handles = native.get_ident(), Handles()
        self._wire = wire
        self._orders: SimpleQueue[str | Evaluation] = SimpleQueue()
        self._evaluations: list[Evaluation] = []

    def wait(self) -> str:
        """Runs on the held thread. Returns how to go on: continue, over, in, out, ignore, expired or shutdown."""
        while (remaining := self.grant.deadline - time.monotonic()) > 0:
            try:
                order = self._orders.get(timeout=remaining)
            except Empty:
                pass_on()
                break
            if isinstance(order, str):
                return order
            order.run(self.frames[order.depth], self.scopes, self.handles)
        return "expired"

    def end(self) -> None:
        """Lets go of the service's objects now and on their own thread, whoever still has this."""
        self.frames, self.scopes, self.handles = [], Scopes(), Handles()
        for evaluation in self._evaluations:
            evaluation.abandon()

    def release(self, how: str) -> None:
        self._orders.put(how)

    def abort(self, how: str) -> None:
        self.release(how)
        for evaluation in self._evaluations:
            evaluation.give_up()

    def tick(self) -> None:
        self._evaluations = [evaluation for evaluation in self._evaluations if not evaluation.is_answered]
        for evaluation in self._evaluations:
            if time.monotonic() > evaluation.deadline:
                evaluation.give_up()

    def variables(self, frame: int, scope: str, ref: int | None, start: int, count: int, masked: bool) -> object:
        handles, scopes, frames = self.handles, self.scopes, self.frames
        if not frames:
            raise not_stopped()
        if ref is not None:
            return list_children(handles.get(ref), handles, start, count, masked)
        namespace = frames[frame].f_globals if scope == "globals" else scopes.variables(frames[frame])
        return list_scope(namespace, handles, start, count, masked)

    def evaluate(self, ticket: int, frame: int, expression: str, timeout: float, masked: bool) -> None:
        """The result follows as an event. It runs on the held thread, with that thread's context and connections."""
        send = self._wire.send

        def reply(**outcome: object) -> None:
            send(event="evaluated", ticket=ticket, **outcome)

        evaluation = Evaluation(frame, expression, min(time.monotonic() + timeout, self.grant.deadline), masked, reply)
        self._evaluations.append(evaluation)
        self._orders.put(evaluation)
        if not self.frames:  # it has ended meanwhile
            evaluation.abandon()
