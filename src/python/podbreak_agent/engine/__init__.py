"""debugpy's tracing engine, pydevd, switched on and fully off.

Only the part that watches lines is loaded. The part that talks to a client is not: it starts four threads, patches
`threading`, runs property getters and prints to the service's log. Only this package uses pydevd's private names.
"""

from __future__ import annotations

import sys
from collections.abc import Iterable
from types import FrameType
from typing import Any, Callable

from .. import greenlets, native
from ..failure import Failure
from ..process import Application
from . import private
from .absent import ABSENT
from .callbacks import ExceptionWatch
from .threads import Thread, Threads

if sys.version_info >= (3, 12):
    from .monitoring import Hooks
else:
    from .tracing import Hooks

NO_STEP = -1


class Engine:
    """Both callbacks run on the service's thread. `on_stop` follows an `on_line` that said yes, and each line or return
    of a watched thread; the thread stays where it is until that call returns."""

    def __init__(
        self,
        application: Application,
        on_line: Callable[[FrameType, object], bool],
        on_stop: Callable[[FrameType, str], None],
    ) -> None:
        _refuse_second_debugger()
        self._threads = Threads()
        self._modules = private.Modules(self._threads)
        self._pydevd = pydevd = self._modules["pydevd"]
        self._db = db = pydevd.PyDB(set_as_global=False)
        self._modules["_pydevd_bundle.pydevd_constants"].set_global_debugger(db)
        standard_file_type = db._internal_get_file_type

        def file_type(names: tuple[str, str, str]) -> object:
            if names[0].startswith(native.OWN_FILES):
                return db.PYDEV_FILE
            return None if application.owns(names[0]) else standard_file_type(names)  # an app may have a queue.py

        def set_suspend(thread: Thread, *_: object, **__: object) -> None:
            thread.additional_info.pydev_state = pydevd.STATE_SUSPEND

        def do_wait_suspend(thread: Thread, frame: FrameType, event: str, *_: object, **__: object) -> None:
            thread.additional_info.pydev_state = pydevd.STATE_RUN
            on_stop(frame, event)

        db._internal_get_file_type = file_type
        db.in_project_scope = lambda frame, _=None: application.owns_frame(frame)
        db.handle_breakpoint_condition = lambda _, line, frame: on_line(frame, line.breakpoint_id)
        db.set_suspend, db.do_wait_suspend = set_suspend, do_wait_suspend
        db.writer = db.cmd_factory = ABSENT
        db.ready_to_run = True
        self._hooks = Hooks(self._modules, db, self._threads)

    def set_lines(self, lines: Iterable[tuple[str, int, object]]) -> None:
        """Replaces all breakpoints at once. Each is a file, a line, and a tag to pass to `on_line`."""
        canonical = self._modules["pydevd_file_utils"].canonical_normalized_path
        line_breakpoint = self._modules["_pydevd_bundle.pydevd_breakpoints"].LineBreakpoint
        table: dict[str, dict[int, Any]] = {}
        for file, line, tag in lines:
            table.setdefault(canonical(file), {})[line] = line_breakpoint(tag, line, "ask on_line", "None", None)
        self._db.breakpoints = table
        self.refresh()

    def watch_exceptions(self, callbacks: ExceptionWatch | None) -> None:
        """Takes effect at the next `refresh`."""
        self._hooks.report_exceptions(callbacks)
        self._db.break_on_caught_exceptions = {"any": True} if callbacks else {}

    def refresh(self) -> None:
        """Forgets which code could be skipped, and looks again at the frames that are already running."""
        self._db._clear_caches()
        for ident, top in native.service_frames().items():
            self._trace_stack(ident, top)
        for top in greenlets.waiting():
            self._trace_stack(native.get_ident(), top)  # any thread that is not stepping will do
        self._hooks.rearm()

    def retrace(self) -> None:
        """Before 3.12, CPython takes the trace function off a thread when an exception passes through it."""
        if sys.version_info < (3, 12):
            self._hooks.remove()
            self.refresh()

    def watch(self, ident: int, top: FrameType, libraries: bool) -> None:
        """Reports every line and return of a thread, in the application or also in libraries."""
        self._set_step(ident, self._pydevd.CMD_STEP_INTO if libraries else self._pydevd.CMD_STEP_INTO_MY_CODE)
        self._trace_stack(ident, top)
        self._hooks.rearm()

    def unwatch(self, ident: int) -> None:
        self._set_step(ident, NO_STEP)

    def off(self) -> None:
        # It stays pydevd's global debugger: a callback that is under way would raise into the service if it found none.
        self._db.pydb_disposed = True
        self._db.breakpoints = {}
        self._hooks.remove()

    def _set_step(self, ident: int, command: int) -> None:
        info = self._pydevd.set_additional_thread_info(self._threads.get(ident))
        if info.pydev_step_cmd != command:
            info.pydev_step_cmd = command
            info.update_stepping_info()

    def _trace_stack(self, ident: int, top: FrameType) -> None:
        self._threads.get(ident)
        self._db.set_trace_for_frame_and_parents(ident, top)


def _refuse_second_debugger() -> None:
    get_debugger = getattr(sys.modules.get("pydevd"), "get_global_debugger", None)
    if (get_debugger and get_debugger()) or Hooks.are_taken():
        raise Failure(
            "ALREADY_ATTACHED",
            "The process already runs under another debugger or tracer.",
            "Connect to that debugger, or take a snapshot, which needs none.",
        )
