"""One stopped thread. It keeps its own deadline, so it resumes even if nothing else is left running.

Evaluations run on it, so they have its thread locals and context. Its capture goes to the host in the same message as
the stop, so a step is one round trip.
"""

from __future__ import annotations

import time
from _queue import Empty, SimpleQueue

from .. import native
from ..guard.ownership import pass_on
from ..values.completion import completions
from ..values.variables import Handles, list_children, list_scope
from ..values.viewpoint import Viewpoint
from .evaluation import Evaluation, not_stopped
from .scopes import Scopes

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import FrameType
    from typing import Literal

    from ..protocol import RawPage, RawVariable, RemoteError
    from ..wire import Wire
    from .budget import PauseAllowance
    from .step import Move

    # How a thread goes on: as the host asked, or for one of the reasons that an `expired` event gives.
    HoldEnd = Move | Literal["expired", "raised", "shutdown"]


class Hold:
    """Holds the thread that creates it, once that thread calls `wait`."""

    def __init__(
        self, number: int, frames: list[FrameType], scopes: Scopes, allowance: PauseAllowance, wire: Wire
    ) -> None:
        self.number, self.frames, self.scopes, self.allowance = number, frames, scopes, allowance
        self.ident, self.handles = native.get_ident(), Handles()
        self._wire = wire
        self._viewpoint: Viewpoint | None = Viewpoint()
        self._commands: SimpleQueue[HoldEnd | Evaluation] = SimpleQueue()
        self._evaluations: list[Evaluation] = []

    def wait(self) -> HoldEnd:
        """Runs on the held thread. Returns how to go on."""
        while (remaining := self.allowance.deadline - time.monotonic()) > 0:
            try:
                command = self._commands.get(timeout=remaining)
            except Empty:
                pass_on()
                break
            if not isinstance(command, Evaluation):
                return command
            command.run(self.frames[command.depth], self.scopes, self.handles)
        return "expired"

    def end(self) -> None:
        """Drops the references to the service's objects at once and on the held thread, even if this Hold lives on."""
        self.scopes.of_stop = {}
        self.frames, self.scopes, self.handles, self._viewpoint = [], Scopes(), Handles(), None
        for evaluation in self._evaluations:
            evaluation.abandon()

    def release(self, how: HoldEnd) -> None:
        self._commands.put(how)

    def abort(self, how: HoldEnd) -> None:
        self.release(how)
        for evaluation in self._evaluations:
            evaluation.give_up()

    def tick(self) -> None:
        self._evaluations = [evaluation for evaluation in self._evaluations if not evaluation.is_answered]
        for evaluation in self._evaluations:
            if time.monotonic() > evaluation.deadline:
                evaluation.give_up()

    def variables(
        self, frame: int, scope: Literal["locals", "globals"], ref: int | None, start: int, count: int, masked: bool
    ) -> RawPage:
        handles, scopes, frames, viewpoint = self.handles, self.scopes, self.frames, self._viewpoint
        if not frames or not viewpoint:
            raise not_stopped()
        if ref is not None:
            return viewpoint.run(list_children, handles.get(ref), handles, start, count, masked)
        namespace = frames[frame].f_globals if scope == "globals" else scopes.variables(frames[frame])
        return viewpoint.run(list_scope, namespace, handles, start, count, masked)

    def complete(self, frame: int, text: str) -> list[str]:
        scopes, frames, viewpoint = self.scopes, self.frames, self._viewpoint
        if not frames or not viewpoint:
            raise not_stopped()
        at = frames[frame]
        return viewpoint.run(completions, text, [scopes.variables(at), scopes.of_stop, at.f_globals, at.f_builtins])

    def evaluate(self, ticket: int, frame: int, expression: str, timeout: float, masked: bool) -> None:
        """The result follows as an event. It runs on the held thread, with that thread's context and connections."""
        send = self._wire.send

        def reply(result: RawVariable | None, error: RemoteError | None, output: str, awaited: bool) -> None:
            send(
                {
                    "event": "evaluated",
                    "ticket": ticket,
                    "result": result,
                    "error": error,
                    "output": output,
                    "awaited": awaited,
                }
            )

        evaluation = Evaluation(
            frame, expression, min(time.monotonic() + timeout, self.allowance.deadline), masked, reply
        )
        self._evaluations.append(evaluation)
        self._commands.put(evaluation)
        if not self.frames:  # the thread has resumed meanwhile
            evaluation.abandon()
