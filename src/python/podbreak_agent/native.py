"""Operating-system threads, also where gevent or eventlet has swapped the standard library's for greenlets."""

from __future__ import annotations

import _signal  # type: ignore[import-not-found]
import _thread
import gc
import os
import sys
import time
from functools import partial
from itertools import accumulate, chain, compress, repeat, starmap, takewhile, tee
from operator import attrgetter

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable, Iterator
    from types import CodeType, FrameType, ModuleType
    from typing import Any, TypeVar

    T = TypeVar("T")
    Stack = list[tuple[CodeType, int]]  # each call's code and line, innermost first

EVENTLET_COPY = "__original_module_"  # in front of a name in `sys.modules`


def _original(module: ModuleType, name: str) -> Any:
    """gevent saves what it replaces. eventlet loads a second copy of the module first, and leaves that as it is."""
    saved = getattr(sys.modules.get("gevent.monkey"), "saved", {})
    unpatched = sys.modules.get(EVENTLET_COPY + module.__name__, module)
    return saved.get(module.__name__, {}).get(name) or getattr(unpatched, name)


get_ident: Callable[[], int] = _original(_thread, "get_ident")
new_lock: Callable[[], _thread.LockType] = _original(_thread, "allocate_lock")
thread_local: Any = _original(_thread, "_local")
sleep: Callable[[float], None] = _original(time, "sleep")
_start_new_thread = _original(_thread, "start_new_thread")

OWN_FILES = "<podbreak>"
own_threads: set[int] = set()

code_and_line = attrgetter("f_code", "f_lineno")


def start_thread(function: Callable[[], None]) -> None:
    """Starts a thread that `threading` knows nothing of, so the service neither lists nor waits for it."""

    def run() -> None:
        own_threads.add(get_ident())
        try:
            function()
        finally:
            own_threads.discard(get_ident())

    _start_new_thread(run, ())


def without_signals(work: Callable[[], None]) -> None:
    """Runs the work with signals blocked. Threads that it starts inherit that, so they never take the program's."""
    mask = _signal.pthread_sigmask(_signal.SIG_BLOCK, ())
    try:
        _signal.pthread_sigmask(_signal.SIG_BLOCK, _signal.valid_signals())
        work()
    finally:
        _signal.pthread_sigmask(_signal.SIG_SETMASK, mask)


def is_main_thread() -> bool:
    return _thread.get_native_id() == os.getpid()


def stack(frame: FrameType | None) -> Iterator[FrameType]:
    """A frame and its callers."""
    while frame is not None:
        yield frame
        frame = frame.f_back


def is_own(code: CodeType) -> bool:
    return code.co_filename.startswith(OWN_FILES)


def is_cython_stand_in(code: CodeType) -> bool:
    """Whether the code belongs to a frame that Cython has made up for a traceback."""
    return code.co_stacksize <= 1 and not (code.co_consts or code.co_names)


def call(function: Callable[..., T], *arguments: object) -> Iterator[T]:
    """A deferred call: an iterator that makes the call when `uninterrupted` consumes it."""
    return starmap(function, [arguments])


def uninterrupted(*steps: Iterable[Any]) -> list[Any]:
    """Runs iterators that are made of C functions alone, and returns all that they yield.

    No bytecode runs meanwhile and the garbage collector is off, so no other thread can run between the steps.
    """
    before, after = tee(call(gc.isenabled))
    pause: Iterator[None] = filter(None, starmap(gc.disable, compress([()], before)))
    resume: Iterator[None] = filter(None, starmap(gc.enable, compress([()], after)))
    try:
        return list(chain(pause, *steps, resume))
    finally:
        list(resume)  # if a step raised


def on_every_frame(action: Callable[[FrameType], T]) -> dict[int, list[T]]:
    """Applies a C function to each frame of each thread, innermost frame and oldest thread first.

    No frame is returned, since a frame that is still referenced after its call has ended keeps that call's locals
    alive.
    """
    idents = chain.from_iterable(call(sys._current_frames))
    tops = chain.from_iterable(map(dict.values, call(sys._current_frames)))
    callers = map(accumulate, map(chain, map(repeat, tops, repeat(1)), repeat(repeat("f_back"))), repeat(getattr))
    stacks: Iterator[Any] = map(takewhile, repeat(bool), callers)
    results = map(list, map(partial(map, action), stacks))
    # `idents` is exhausted too, so that it releases its frames.
    return {ident: each for each, ident in reversed(uninterrupted(zip(results, idents), idents))}


def top_frames() -> dict[int, FrameType]:
    """The innermost frame of each thread that is not the agent's. Call it on one of the agent's.

    The caller's own frame would make a cycle with the result, and so keep all the others alive until a collection.
    """
    return {
        ident: top for ident, top in uninterrupted(call(sys._current_frames))[0].items() if ident not in own_threads
    }


def service_stacks() -> dict[int, Stack]:
    """The stack of each of the service's threads, oldest thread first. The agent's frames are left out."""
    return {
        ident: [(code, line) for code, line in calls if not is_own(code)]
        for ident, calls in on_every_frame(code_and_line).items()
        if not is_own(calls[-1][0]) and not _is_injected(calls)
    }


def _is_injected(calls: Stack) -> bool:
    """Whether this is the injected thread, which runs `payload.py` until the agent has started."""
    return [(code.co_filename, code.co_name) for code, _ in calls[-2:-1]] == [("<string>", "call_back")]


def thread_names() -> dict[int, str]:
    return {ident: str(thread.name) for ident, thread in list(listed_threads().items())}


def listed_threads() -> dict[int, Any]:
    """The service's `Thread` objects by ident. It is the dictionary of `threading` itself, and not a copy."""
    return getattr(sys.modules.get("threading"), "_active", {})
