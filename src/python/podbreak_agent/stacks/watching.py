"""Watches threads, tasks and greenlets for a moment, to tell those that are stuck from those that are working."""

from __future__ import annotations

import os
import sys
import time
from _weakref import ref

from .. import greenlets, native, tasks
from .current_request import CurrentRequest, request_in

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from types import FrameType
    from typing import Any

    from ..protocol import RawWait

WATCH_S = 0.5
LOOKS = 10
STILL_CPU = 0.05  # a thread that takes a smaller share of a CPU does nothing but wake up now and then


class Watched:
    """A thread, an asyncio task or a waiting greenlet. It keeps none of them alive, nor any of their frames."""

    calls: native.Stack
    ident: int | None = None
    request: CurrentRequest | None = None
    cpu = 0.0  # the share of a CPU that it took
    steady = 0  # how many of its outermost calls were there at every look
    is_still = False
    wait: RawWait | None = None
    blocks = 0  # how many others wait for it

    def __init__(self, kind: str, name: str, top: Callable[[], list[FrameType]], owner: Any = None) -> None:
        self.kind, self.name, self._top = kind, name[:100], top
        self.owner: Callable[[], Any] = ref(owner) if owner is not None else lambda: None

    def frames(self) -> list[FrameType]:
        """The current frames, innermost first. Drop them at once, since a frame keeps its locals alive."""
        return [frame for frame in self._top() if not native.is_own(frame.f_code)]

    def settle(self, looks: list[native.Stack]) -> None:
        self.calls = looks[-1]
        self.steady = min(_common_depth(each, self.calls) for each in looks)
        self.is_still = self.cpu < STILL_CPU and all(each == self.calls for each in looks)


def watch() -> tuple[list[Watched], list[Watched], bool]:
    """The threads, the tasks with the greenlets, and whether all greenlets were found."""
    found, has_all_greenlets = greenlets.suspended()
    others = [*map(_of_task, tasks.unfinished()), *map(_of_greenlet, found)]
    del found
    known: dict[object, native.Stack] = {}

    def look(watched: Watched) -> native.Stack:
        """Equal stacks share one list, to save memory."""
        calls = list(map(native.code_and_line, watched.frames()))
        return known.setdefault(key_of(calls), calls)

    before = {id(each.owner): (each, look(each)) for each in others}
    threads = _watch_threads()
    others = [*map(_of_task, tasks.unfinished()), *(each for each in others if each.kind == "greenlet")]
    for each in others:
        each.settle([before.get(id(each.owner), (each, []))[1], look(each)])
    return threads, [each for each in others if each.calls], has_all_greenlets


def key_of(calls: native.Stack) -> object:
    """A cheap dictionary key for a stack. Hashing its code objects would be slow."""
    return tuple((id(code), line) for code, line in calls)


def _watch_threads() -> list[Watched]:
    looks = [native.service_stacks()]
    clocks, began_at = _cpu_clocks(list(looks[0])), time.monotonic()
    spent = {ident: _seconds_on(clock) for ident, clock in clocks.items()}
    requests = {ident: request_in(_of_thread(ident, "").frames()) for ident in looks[0]}
    while len(looks) < LOOKS:
        native.sleep(WATCH_S / (LOOKS - 1))
        looks.append(native.service_stacks())
    names, seconds = native.thread_names(), time.monotonic() - began_at
    all_watched = [_of_thread(ident, names.get(ident, "native")) for ident in looks[-1]]
    for ident, watched in zip(looks[-1], all_watched):
        watched.cpu = max(_seconds_on(clocks[ident]) - spent[ident], 0) / seconds if ident in clocks else 0
        watched.settle([look.get(ident, []) for look in looks])
        watched.request, earlier = request_in(watched.frames()), requests.get(ident)
        # A busy worker can be at one line in one request after another.
        if earlier and not earlier.may_be(watched.request):
            watched.steady, watched.is_still = 0, False
    return all_watched


def _of_thread(ident: int, name: str) -> Watched:
    watched = Watched("thread", name, lambda: list(native.stack(sys._current_frames().get(ident))))
    watched.ident = ident
    return watched


def _of_task(task: Any) -> Watched:
    """A running task is given no frames, since they are on its thread's stack."""
    weak = ref(task)

    def frames() -> list[FrameType]:
        coroutine = alive.get_coro() if (alive := weak()) is not None else None
        return [] if getattr(coroutine, "cr_running", False) else tasks.frames_of(coroutine)

    return Watched("task", task.get_name(), frames, task)


def _of_greenlet(greenlet: Any) -> Watched:
    weak = ref(greenlet)
    return Watched("greenlet", "greenlet", lambda: list(native.stack(getattr(weak(), "gr_frame", None))), greenlet)


def _common_depth(one: native.Stack, other: native.Stack) -> int:
    """How many outermost calls two stacks have in common. The last of those may be at another line."""
    for count, (left, right) in enumerate(zip(reversed(one), reversed(other))):
        if left != right:
            return count + (left[0] is right[0])
    return min(len(one), len(other))


def _cpu_clocks(idents: list[int]) -> dict[int, int]:
    """Each thread's CPU clock, made from its kernel id, since `pthread_getcpuclockid` can crash on an ended thread."""
    known = native.listed_threads()
    ids = {ident: getattr(known.get(ident), "_native_id", None) for ident in idents}
    ids.update(dict.fromkeys(idents[:1], os.getpid()))  # in a forked worker, `threading` may still have the parent's
    # This is the kernel's MAKE_THREAD_CPUCLOCK(id, CPUCLOCK_SCHED).
    return {ident: ~each << 3 | 6 for ident, each in ids.items() if type(each) is int}


def _seconds_on(clock: int) -> float:
    try:
        return time.clock_gettime(clock)
    except OSError:
        return 0.0
