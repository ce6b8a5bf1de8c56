"""Minimal versions of the two objects that pydevd's engine reads: its debugger (`py_db`) and a thread."""

from __future__ import annotations

from itertools import count

from .. import native
from ..paths import real_path
from . import private

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import FrameType

    from ..events import Place, Watch
    from ..library import Application

NO_STEP, STEP_INTO, STEP_INTO_MY_CODE = -1, 107, 144
NEVER_TRACED = (native.OWN_FILES, "<frozen ", "<builtin")
# A thread may decide to skip some code just as the breakpoints change. After this long, such decisions are reset.
SETTLE_S = 0.05

_versions = count()
_breakpoints = private.load("_pydevd_bundle.pydevd_breakpoints")
_thread_info = private.load("_pydevd_bundle.pydevd_additional_thread_info_regular")
_library_files = private.load("_pydevd_bundle.pydevd_dont_trace_files")
private.require(_breakpoints, "LineBreakpoint")
private.require(_thread_info, "PyDBAdditionalThreadInfo")
private.require(_library_files, "DONT_TRACE", "PYDEV_FILE")


class Thread:
    """pydevd's state for one thread. `is_due` is set when the engine would stop the thread at this event."""

    _is_stopped = False

    def __init__(self, step: int = NO_STEP) -> None:
        self.info = _thread_info.PyDBAdditionalThreadInfo()
        self.info.pydev_step_cmd = step
        self.is_due = False


class Settings:
    PYDEV_FILE = _library_files.PYDEV_FILE
    pydb_disposed = quitting = is_files_filter_enabled = show_return_values = remove_return_values_flag = False
    break_on_caught_exceptions = break_on_user_uncaught_exceptions = has_plugin_exception_breaks = False
    plugin = None

    def __init__(self, application: Application) -> None:
        self._application = application
        self.function_breakpoint_name_to_breakpoint: dict[str, object] = {}
        self.breakpoints: dict[str, dict[int, object]] = {}
        self.followed: dict[int, int] = {}  # the kind of step, by thread
        # The places at which the engine has stopped a thread. It would again, so it is not asked on each pass.
        self.confirmed: set[Place | None] = set()
        self.mtime = next(_versions)

    def set_places(self, watch: Watch) -> None:
        table: dict[str, dict[int, object]] = {}
        for file, line in watch.places:
            table.setdefault(file, {})[line] = _breakpoints.LineBreakpoint(line, line, None, "None", None)
        self.breakpoints, self.confirmed, self.mtime = table, set(), next(_versions)

    # The rest is called by pydevd.

    def get_cache_file_type(self) -> dict[object, object]:
        return {}

    def get_file_type(self, frame: FrameType, _: object = None) -> object:
        """None for code that may be stopped in.

        `threading` and `queue` are excluded: a thread there may hold a lock.
        """
        name = frame.f_code.co_filename
        if name.startswith(NEVER_TRACED):
            return self.PYDEV_FILE
        if self._application.owns(name) or real_path(name) in self.breakpoints:
            return None
        return _library_files.DONT_TRACE.get(name.rpartition("/")[2])

    def in_project_scope(self, frame: FrameType, _: object = None) -> bool:
        return self._application.owns_frame(frame)

    def apply_files_filter(self, frame: FrameType, _: object, only_my_code: bool) -> bool:
        return only_my_code and not self._application.owns_frame(frame)

    def set_suspend(self, thread: Thread, *_: object, **__: object) -> None:
        thread.is_due = True

    def do_wait_suspend(self, thread: Thread, *_: object) -> None:
        """The thread is held later, outside pydevd's frames."""
