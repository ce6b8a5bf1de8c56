"""Python 3.12 and later: pydevd hooks in through `sys.monitoring`."""

from __future__ import annotations

import sys
from types import CodeType
from typing import Any

from .. import native
from .callbacks import ExceptionWatch, OnException
from .private import Modules
from .threads import Threads

assert sys.version_info >= (3, 12)

TOOL = sys.monitoring.DEBUGGER_ID
EVENTS = ("PY_START", "PY_RESUME", "PY_RETURN", "PY_UNWIND", "LINE", "JUMP", "RAISE")


class Hooks:
    @staticmethod
    def are_taken() -> bool:
        return sys.monitoring.get_tool(TOOL) is not None

    def __init__(self, modules: Modules, db: Any, threads: Threads) -> None:
        self._pydevd = pydevd = modules["_pydevd_sys_monitoring._pydevd_sys_monitoring"]
        self._gate = pydevd.monitor = _Gate()

        def create_thread_info(_: int) -> object:
            thread, traced = threads.current_thread(), not native.is_own_thread(sys._getframe())
            return pydevd.ThreadInfo(thread, thread.ident, traced, pydevd.set_additional_thread_info(thread))

        pydevd._create_thread_info = create_thread_info
        sys.monitoring.use_tool_id(TOOL, "pydevd")

    def report_exceptions(self, callbacks: ExceptionWatch | None) -> None:
        """Replaces the callbacks that pydevd registers."""

        def hook(callback: OnException) -> object:
            return lambda _, __, error: callback(sys._getframe(1), error, error.__traceback__)

        if callbacks:
            self._pydevd._raise_event, self._pydevd._unwind_event = map(hook, callbacks)

    def rearm(self) -> None:
        self._pydevd.update_monitor_events()
        sys.monitoring.restart_events()

    def remove(self) -> None:
        self._gate.close()


class _Gate:
    """`sys.monitoring` as pydevd sees it. It records what pydevd switches on, which pydevd never switches off, and
    once closed it ignores the callbacks that are still under way."""

    def __init__(self) -> None:
        self.events, self.DISABLE, self.DEBUGGER_ID = sys.monitoring.events, sys.monitoring.DISABLE, TOOL
        self.restart_events = sys.monitoring.restart_events
        self._watched: dict[int, CodeType] = {}  # by identity: equal code objects are instrumented separately
        self._open = True

    def get_tool(self, _: int) -> str:
        return "pydevd"

    def get_local_events(self, _: int, code: CodeType) -> int:
        return sys.monitoring.get_local_events(TOOL, code)

    # CPython switches threads only at calls and loops, so none can close the gate between these tests and their calls.

    def set_local_events(self, _: int, code: CodeType, events: int) -> None:
        self._watched[id(code)] = code
        if self._open:
            sys.monitoring.set_local_events(TOOL, code, events)

    def set_events(self, _: int, events: int) -> None:
        if self._open:
            sys.monitoring.set_events(TOOL, events)

    def register_callback(self, _: int, event: int, callback: Any) -> None:
        if self._open:
            sys.monitoring.register_callback(TOOL, event, callback)

    def close(self) -> None:
        self._open = False
        sys.monitoring.set_events(TOOL, 0)
        for code in list(self._watched.values()):
            sys.monitoring.set_local_events(TOOL, code, 0)
        for name in EVENTS:
            sys.monitoring.register_callback(TOOL, getattr(self.events, name), None)
        sys.monitoring.free_tool_id(TOOL)
