"""Runs the user's `await` on an event loop of the service, with a time limit and without harm to the loop."""

from __future__ import annotations

import sys
import time

from . import native
from .guard import interruption
from .guard.ownership import pass_on

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Generator
    from typing import Any

IDLE_S = 0.001
CLEAN_UP_S = 1.0  # how long cancelled code may take to end


class Awaited:
    """Wraps the user's coroutine. Only its own steps can be interrupted, and never a callback of the loop."""

    def __init__(self, coroutine: Any, is_overdue: Callable[[], bool]) -> None:
        self._coroutine, self._is_overdue = coroutine, is_overdue
        self.outcome: list[tuple[object, BaseException | None]] = []
        self.has_begun = self.was_cancelled = self._is_abandoned = False
        self._cancelled_at = 0.0

    async def run(self) -> None:
        """Lets no exception of the user's code out, since `SystemExit` would end the loop."""
        self.has_begun = True
        if not self._is_abandoned:
            await self

    def take_outcome(self) -> tuple[object, BaseException | None]:
        """Its result or its error. Raises `Interrupted` if it was cancelled, or has not ended."""
        if not self.outcome or self.was_cancelled:
            raise interruption.Interrupted
        return self.outcome.pop()

    def abandon(self) -> None:
        self._is_abandoned = True
        self._coroutine.close()

    def is_done_or_overdue(self) -> bool:
        return bool(self.outcome) or self._is_overdue()

    def begin_cancelling(self) -> bool:
        """Starts the time allowed for clean-up. Returns False if the coroutine has ended already."""
        if self.outcome:
            return False
        self.was_cancelled, self._cancelled_at = True, time.monotonic()
        return True

    def is_cleaned_up(self) -> bool:
        return bool(self.outcome) or time.monotonic() > self._cancelled_at + CLEAN_UP_S

    def __await__(self) -> Generator[object, object, None]:
        resume, argument = self._coroutine.send, None
        while True:
            try:
                waits_for = interruption.run(self._must_end, self._step, resume, argument)
            except interruption.Interrupted:
                self.was_cancelled = True
                self.outcome.append((None, None))
            if self.outcome:
                return
            try:
                resume, argument = self._coroutine.send, (yield waits_for)
            except GeneratorExit:
                self._coroutine.close()
                raise
            except BaseException as thrown:  # by the task, to cancel it or to pass on a future's error
                resume, argument = self._coroutine.throw, thrown

    def _must_end(self, _: float) -> bool:
        return self.is_cleaned_up() if self.was_cancelled else self._is_overdue()

    def _step(self, resume: Callable[[Any], object], argument: object) -> object:
        try:
            return resume(argument)
        except StopIteration as ended:
            self.outcome.append((ended.value, None))
        except BaseException as error:  # even `exit()` must not end the service
            pass_on()
            self.outcome.append((None, error))
        return None


def wait(
    coroutine: Any, is_overdue: Callable[[], bool], run_on_loop: Callable[[Awaited], None]
) -> tuple[object, BaseException | None]:
    """Runs the coroutine, and returns its result or its error. Raises `Interrupted` if it ran out of time."""
    awaited = Awaited(coroutine, is_overdue)
    try:
        run_on_loop(awaited)
    finally:
        if not awaited.has_begun:
            awaited.abandon()
    return awaited.take_outcome()


def on_running_loop(loop: Any, awaited: Awaited) -> None:
    """Runs it on a loop of another thread, and cancels it when it is overdue."""
    future = sys.modules["asyncio"].run_coroutine_threadsafe(awaited.run(), loop)
    try:
        while not (future.done() or awaited.is_done_or_overdue()):
            native.sleep(IDLE_S)
    finally:
        if awaited.begin_cancelling():
            future.cancel()
