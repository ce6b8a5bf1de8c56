"""Operating-system threads, also where gevent has swapped the standard library's for greenlets."""

from __future__ import annotations

import _thread
import gc
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from types import FrameType, ModuleType
from typing import Any, Callable


def _original(module: ModuleType, name: str) -> Any:
    saved = getattr(sys.modules.get("gevent.monkey"), "saved", {})
    return saved.get(module.__name__, {}).get(name) or getattr(module, name)


get_ident: Callable[[], int] = _original(_thread, "get_ident")
new_lock: Callable[[], _thread.LockType] = _original(_thread, "allocate_lock")
thread_local: type[_thread._local] = _original(_thread, "_local")
sleep: Callable[[float], None] = _original(time, "sleep")
_start_new_thread = _original(_thread, "start_new_thread")

OWN_FILES = "<podbreak>"


def start_thread(function: Callable[[], None]) -> None:
    """Starts a thread that `threading` knows nothing of, so the service neither lists nor waits for it."""
    _start_new_thread(function, ())


def stack(frame: FrameType | None) -> Iterator[FrameType]:
    """A frame and its callers."""
    while frame is not None:
        yield frame
        frame = frame.f_back


def is_own(frame: FrameType) -> bool:
    return frame.f_code.co_filename.startswith(OWN_FILES)


def is_own_thread(top: FrameType) -> bool:
    *_, bottom = stack(top)
    return is_own(bottom)


def service_frames() -> dict[int, FrameType]:
    """The top frame of each thread that is not an agent's, oldest thread first."""
    with collector_paused():  # a collection inside this call can deadlock CPython before 3.12
        tops = sys._current_frames()
    return {ident: top for ident, top in reversed(tops.items()) if not is_own_thread(top)}


def thread_names() -> dict[int, str]:
    threads = getattr(sys.modules.get("threading"), "_active", {})
    return {ident: str(thread.name) for ident, thread in list(threads.items())}


@contextmanager
def collector_paused() -> Iterator[None]:
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()
