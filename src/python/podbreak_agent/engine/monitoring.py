"""Python 3.12 and later: feeds pydevd's engine with the events of the agent's own `sys.monitoring` slot."""

from __future__ import annotations

import sys
import time
from types import SimpleNamespace

from .. import guard, native
from ..events import StepEvents
from ..events.monitoring import MonitoredEvents
from . import private
from .settings import NO_STEP, SETTLE_S, STEP_INTO, STEP_INTO_MY_CODE, Settings, Thread
from .stand_ins import debugger_holder

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import CodeType, FrameType
    from typing import Any

    from ..events import Watch
    from ..events.slot import ToolSlot
    from ..library import Application

assert sys.version_info >= (3, 12)

events, DISABLE = sys.monitoring.events, sys.monitoring.DISABLE
pydevd = private.load("_pydevd_sys_monitoring._pydevd_sys_monitoring")
private.require(pydevd, "ThreadInfo", "_start_method_event", "_line_event", "_jump_event", "_enable_code_tracing")
private.require(pydevd, "_get_func_code_info", "_code_to_func_code_info_cache", "_get_code_line_info")


class _Local(native.thread_local):  # type: ignore[misc]
    def __init__(self) -> None:
        self.thread = Thread()
        self.thread_info = pydevd.ThreadInfo(self.thread, native.get_ident(), True, self.thread.info)


def _service_frame(_: int = 0) -> FrameType | None:
    """Replaces pydevd's `_getframe`. pydevd asks for a fixed depth, which the guard's frames would make wrong."""
    frame: FrameType | None = sys._getframe(1)
    while frame and frame.f_code.co_filename.startswith(native.OWN_FILES):
        frame = frame.f_back
    return frame


_local = _Local()
private.patch(pydevd, _thread_local_info=_local, _getframe=_service_frame)


class _Monitor:
    """`sys.monitoring` as pydevd sees it."""

    events, DISABLE, DEBUGGER_ID = events, DISABLE, None

    def __init__(self, slot: ToolSlot) -> None:
        self._slot = slot

    def get_tool(self, _: object) -> str:
        return "pydevd"

    def get_local_events(self, _: object, code: CodeType) -> int:
        return 0

    def set_local_events(self, _: object, code: CodeType, wanted: int) -> None:
        # From 3.13, pydevd does not listen for jumps.
        self._slot.add_events(code, wanted & ~events.JUMP if sys.version_info >= (3, 13) else wanted)


class EngineEvents(MonitoredEvents, StepEvents):
    def __init__(self, application: Application) -> None:
        super().__init__()
        self._settings = Settings(application)
        self._followed = self._settings.followed
        self._settle_at: float | None = None
        self._is_stepping = False

    def start(self) -> None:
        super().start()
        debugger_holder.global_dbg = self._settings
        private.patch(pydevd, monitor=_Monitor(self._slot))
        self._slot.listen(events.JUMP, self._jumped)
        self._slot.listen(events.PY_RETURN, self._returned)

    def watch(self, watch: Watch) -> None:
        self._settings.set_places(watch)
        self._settle_at = time.monotonic() + SETTLE_S
        super().watch(watch)

    def follow(self, ident: int, stack: list[CodeType], in_libraries: bool) -> None:
        step = self._followed[ident] = STEP_INTO if in_libraries else STEP_INTO_MY_CODE
        for code in stack:
            self._instrument(code, step)
        self._set_events()

    def unfollow(self, ident: int) -> None:
        self._followed.pop(ident, None)

    def tick(self) -> None:
        is_settled = self._settle_at is not None and time.monotonic() > self._settle_at
        if is_settled or (self._is_stepping and not self._followed):
            self._settle_at = None if is_settled else self._settle_at
            self._set_events()

    def close(self) -> None:
        self._settings.pydb_disposed = True
        self._followed.clear()
        super().close()
        if debugger_holder.global_dbg is self._settings:
            debugger_holder.global_dbg = None
            pydevd._code_to_func_code_info_cache.clear()
            pydevd._get_code_line_info.__defaults__[0].clear()

    def _set_events(self, more: int = 0) -> None:
        is_stepping = None
        while is_stepping is not bool(self._followed):  # a thread may begin a step meanwhile
            is_stepping = self._is_stepping = bool(self._followed)
            super()._set_events(events.PY_START | events.PY_RESUME | events.PY_UNWIND if is_stepping else 0)

    def _instrument(self, code: CodeType, step: int = NO_STEP) -> None:
        frame = SimpleNamespace(f_code=code, f_back=None)
        about = pydevd._get_func_code_info(code, frame)
        if about and not about.always_skip_code:
            pydevd._enable_code_tracing(self._settings, Thread(step).info, about, code, frame, False)

    # The rest runs on the service's threads.

    def _thread(self, code: CodeType) -> Any:
        """pydevd's state for the calling thread, or None if the code has no breakpoint and the thread is not stepping.

        Such code is never shown to pydevd, which caches all that it sees.
        """
        step = self._followed.get(native.get_ident(), NO_STEP)
        if (step == NO_STEP and not self._watch.in_file_of(code)) or native.is_own(code):
            return None
        thread = _local.thread
        thread.info.pydev_step_cmd, thread.is_due = step, False
        return thread

    def _ignored(self) -> object:
        return None if self._followed else DISABLE

    def _entered(self, frame: FrameType, code: CodeType, offset: int) -> object:
        if self._thread(code):
            pydevd._start_method_event(code, offset)  # it instruments the code, which need be done only once
        return self._ignored()

    def _line(self, frame: FrameType, code: CodeType, line: int) -> object:
        watch, answer = self._watch, None
        place = watch.in_file_of(code).get(line)
        if place not in self._settings.confirmed:
            if not (thread := self._thread(code)):
                return self._ignored()
            answer = pydevd._line_event(code, line)
            if not thread.is_due:
                return answer
            if place:
                self._settings.confirmed.add(place)
        guard.visit(watch.on_line, frame, place)
        return answer

    def _jumped(self, frame: FrameType, code: CodeType, source: int, target: int) -> object:
        if not (thread := self._thread(code)):
            return self._ignored()
        answer = pydevd._jump_event(code, source, target)
        if thread.is_due:
            guard.visit(self._watch.on_line, frame, self._watch.in_file_of(code).get(frame.f_lineno))
        return answer

    def _returned(self, frame: FrameType, code: CodeType, offset: int, value: object) -> object:
        if native.get_ident() not in self._followed:
            return self._ignored()
        guard.visit(self._watch.on_leave, frame, True, value)
        return None

    def _unwound(self, frame: FrameType, code: CodeType, offset: int, error: BaseException) -> None:
        super()._unwound(frame, code, offset, error)
        if native.get_ident() in self._followed:
            guard.visit(self._watch.on_leave, frame, False, error)
