"""Ends work that runs too long on a service's thread, by an exception that can surface only inside that work."""

from __future__ import annotations

import time
from itertools import compress
from operator import attrgetter, not_
from types import SimpleNamespace

from .. import greenlets, native
from ..capi import INT, OBJECT, WORD, c_function

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterator
    from typing import Any, TypeVar

    T = TypeVar("T")

LONGEST_GAP_S = 0.2
DRAIN_S = 3

raise_in_thread = c_function("PyThreadState_SetAsyncExc", INT, WORD, OBJECT)
_NO_GREENLET = SimpleNamespace(gr_frame=None)


class Interrupted(BaseException):
    """Raised inside work that has run out of time."""


class _Run:
    __slots__ = ("greenlet", "ident", "must_end", "seen_at", "seen_for", "work")

    def __init__(self, work: Iterator[Any], must_end: Callable[[float], bool]) -> None:
        self.work, self.must_end = work, must_end
        self.ident, self.greenlet = native.get_ident(), greenlets.current() or _NO_GREENLET
        self.seen_at = self.seen_for = 0.0


_runs: set[_Run] = set()


def run(must_end: Callable[[float], bool], work: Callable[..., T], *arguments: object) -> T:
    """Calls `work`, which must not raise StopIteration. It gets `Interrupted` for as long as `must_end` says so.

    `must_end` is asked on the agent's thread, with the seconds for which the work has been seen running.
    """
    this = _Run(_as_generator(work, arguments), must_end)
    try:
        _runs.add(this)
        (result,) = this.work
        return result  # type: ignore[no-any-return]
    finally:
        _runs.discard(this)
        if this.seen_at:
            # An `Interrupted` that was sent at the last moment must be raised here. CPython checks on each loop turn.
            for _ in range(100):
                pass


def _as_generator(work: Callable[..., T], arguments: tuple[object, ...]) -> Iterator[T]:
    """Wraps the work in a generator, whose `gi_running` stays exact wherever an exception is raised.

    A flag would not.
    """
    yield work(*arguments)


def is_work(code: object) -> bool:
    """Whether a frame with this code is the one from which `run` calls its work."""
    return code is _as_generator.__code__


def interrupt_overdue() -> None:
    """Call on each tick. Time in which the agent could not run, as in a long collection, does not count."""
    now = time.monotonic()
    for each in list(_runs):
        each.seen_for += min(now - each.seen_at, LONGEST_GAP_S) if each.seen_at else 0
        each.seen_at = now
        if each.work.gi_frame is None:  # type: ignore[attr-defined]
            _runs.discard(each)
        elif each.must_end(each.seen_for):
            _interrupt(each)


def _interrupt(this: _Run) -> None:
    """Raises `Interrupted` in the work. A blocking call gets it once it returns; a waiting greenlet does not get it."""
    while_running = compress([this.ident], map(attrgetter("gi_running"), [this.work]))
    on_its_thread = compress(while_running, map(not_, map(attrgetter("gr_frame"), [this.greenlet])))
    native.uninterrupted(map(raise_in_thread, on_its_thread, [Interrupted]))


def drain() -> None:
    """Waits a few seconds for the work that is under way, and interrupts it when overdue. Call as the agent ends."""
    deadline, earlier = time.monotonic() + DRAIN_S, set(_runs)
    while earlier & _runs and time.monotonic() < deadline:
        interrupt_overdue()
        native.sleep(0.02)


def forget() -> None:
    """Forgets all work. Call in a forked child, where the other threads no longer exist."""
    _runs.clear()
