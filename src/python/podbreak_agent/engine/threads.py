"""Stands in for `threading` inside pydevd.

pydevd keeps its state on thread objects. With these, it leaves the service's own untouched, and sees operating-system
threads whether Python, a native server or gevent runs on them.
"""

from __future__ import annotations

import _thread
from typing import Any

from .. import native
from .absent import ABSENT


class Thread:
    additional_info: Any = None
    _is_stopped = False

    def __init__(self, ident: int = 0) -> None:
        self.ident = self._ident = ident


class Threads:
    Thread = Thread
    RLock = _thread.RLock
    local = native.thread_local
    Lock = allocate_lock = staticmethod(native.new_lock)
    get_ident = staticmethod(native.get_ident)

    def __init__(self) -> None:
        self._active: dict[int, Thread] = {}  # stays small, since idents are used again

    def __getattr__(self, name: str) -> object:
        return ABSENT

    def get(self, ident: int) -> Any:
        return self._active.get(ident) or self._active.setdefault(ident, Thread(ident))

    def current_thread(self) -> Any:
        return self.get(native.get_ident())

    def enumerate(self) -> list[Any]:
        return list(self._active.values())
