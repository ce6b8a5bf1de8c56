"""Python 3.9 to 3.11: pydevd hooks in as every thread's trace function."""

from __future__ import annotations

import sys
from types import FrameType
from typing import Any

from .. import lines, native, settrace
from .callbacks import ExceptionWatch
from .private import Modules
from .threads import Threads


class Hooks:
    @staticmethod
    def are_taken() -> bool:
        return settrace.is_in_use()

    def __init__(self, modules: Modules, db: Any, threads: Threads) -> None:
        pydevd = modules["_pydevd_bundle.pydevd_trace_dispatch_regular"]

        def first_event(frame: FrameType, event: str, argument: object) -> Any:
            """Gives the thread a tracer of its own."""
            if native.is_own_thread(frame):
                sys.settrace(None)
                return None
            thread = threads.current_thread()
            info = db.set_additional_thread_info(thread)
            if info.thread_tracer is None:
                caches = pydevd.global_cache_skips, pydevd.global_cache_frame_skips
                info.thread_tracer = pydevd.ThreadTracer((db, thread, info, *caches))
            sys.settrace(None if db.pydb_disposed else info.thread_tracer)
            return info.thread_tracer(frame, event, argument)

        self._db, self._tracing = db, False
        self._pydevd, self._frame_tracer = pydevd, pydevd.PyDBFrame
        modules["_pydevd_bundle.pydevd_frame"].should_stop_on_exception = lambda *arguments: (False, arguments[2], None)
        db.trace_dispatch = first_event

    def report_exceptions(self, callbacks: ExceptionWatch | None) -> None:
        """Wraps the class that pydevd traces each frame with."""
        self._pydevd.PyDBFrame = _reporting(self._frame_tracer, callbacks) if callbacks else self._frame_tracer

    def rearm(self) -> None:
        """Tracing slows all code, so it starts only with the first breakpoint or pause."""
        if not self._tracing and not self._db.pydb_disposed:  # a thread may begin a step as the session ends
            self._tracing = True
            settrace.trace_all_threads(self._db.trace_dispatch)

    def remove(self) -> None:
        if self._tracing:
            self._tracing = False
            settrace.untrace_all_threads()


def _reporting(frame_tracer: Any, callbacks: ExceptionWatch) -> type:
    on_raise, on_unwind = callbacks

    def observing(trace: Any) -> Any:
        def observe(self: Any, frame: FrameType, event: str, argument: Any) -> Any:
            if event == "exception":
                self.raised = argument[1:]
                on_raise(frame, *self.raised)
            elif event == "return" and self.raised and lines.is_unwinding(frame):
                on_unwind(frame, *self.raised)
            return trace(self, frame, event, argument)

        return observe

    methods = {name: observing(getattr(frame_tracer, name)) for name in ("trace_dispatch", "trace_exception")}
    return type("ReportingFrame", (frame_tracer,), {"raised": None, **methods})
