"""What pydevd's engine gets in place of the rest of pydevd. A test checks that it asks for all of this, and no more."""

from __future__ import annotations

import sys
from types import SimpleNamespace

from .. import native
from ..errors import record_fault
from ..paths import real_path

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import FrameType
    from typing import Any, NoReturn

STANDARD = ("collections", "dis", "os", "os.path", "re", "sys", "types")

STATE_RUN, STATE_SUSPEND = 1, 2
# pydevd reads the current debugger from here.
debugger_holder = SimpleNamespace(global_dbg=None)


class Unused:
    """For what the engine imports but must never use."""

    def __init__(self, name: str) -> None:
        self._name = name

    def _refuse(self, *_: object, **__: object) -> NoReturn:
        raise NotImplementedError(f"debugpy's engine used {self._name}")

    __call__ = __getitem__ = __enter__ = __exit__ = _refuse

    def __bool__(self) -> bool:
        return self._refuse() if is_asked_by_engine() else False


def is_asked_by_engine() -> bool:
    """Whether pydevd called the caller. The service can also reach these objects, by walking its heap."""
    return native.is_own(sys._getframe(2).f_code)


class _Annotation:
    def __getitem__(self, _: object) -> _Annotation:
        return self


class _FileNames:
    """Replaces pydevd's cache of each file's absolute, real and base name, which would grow without limit."""

    def __getitem__(self, name: str) -> tuple[str, str, str]:
        return name, real_path(name), name.rpartition("/")[2]


def _names_of_frame(frame: FrameType) -> tuple[str, str, str]:
    return _FileNames()[frame.f_code.co_filename]


def no_trace(*_: object) -> None:
    """What a frame's trace function returns to say that it wants no more events."""


def _unused(*names: str) -> dict[str, Any]:
    return {name: Unused(name) for name in names}


_log = SimpleNamespace(exception=record_fault)
# With this for `threading`, pydevd sees operating-system threads, and leaves the service's Thread objects alone.
_threads = SimpleNamespace(
    Thread=object, Lock=native.new_lock, local=native.thread_local, get_ident=native.get_ident, _active={}
)

STAND_INS: dict[str, dict[str, Any]] = {
    "linecache": {},
    "typing": dict.fromkeys(("Any", "Dict", "Optional", "Tuple"), _Annotation()),
    "weakref": {},
    "pydevd_file_utils": {
        "NORM_PATHS_AND_BASE_CONTAINER": _FileNames(),
        "get_abs_path_real_path_and_base_from_frame": _names_of_frame,
        **_unused("get_abs_path_real_path_and_base_from_file"),
    },
    "_pydev_bundle": {"pydev_log": _log},
    "_pydev_bundle._pydev_saved_modules": {"threading": _threads},
    "_pydev_bundle.pydev_is_thread_alive": {"is_thread_alive": bool},
    "_pydev_bundle.pydev_log": {"exception": record_fault},
    "_pydevd_bundle": {
        "pydevd_dont_trace": SimpleNamespace(should_trace_hook=None),
        **_unused("pydevd_import_class"),
    },
    "_pydevd_bundle.pydevd_additional_thread_info": {
        "any_thread_stepping": lambda: (
            debugger_holder.global_dbg is not None and bool(debugger_holder.global_dbg.followed)
        ),
        "PyDBAdditionalThreadInfo": object,
        **_unused("set_additional_thread_info"),
    },
    "_pydevd_bundle.pydevd_bytecode_utils": _unused("get_smart_step_into_variant_from_frame_offset"),
    "_pydevd_bundle.pydevd_comm_constants": _unused("constant_to_str", "CMD_SET_FUNCTION_BREAK"),
    "_pydevd_bundle.pydevd_constants": {
        "ForkSafeLock": lambda: Unused("a lock"),
        "GlobalDebuggerHolder": debugger_holder,
        "IS_PY313_OR_GREATER": sys.version_info >= (3, 13),
        "NO_FTRACE": no_trace,
        "PYDEVD_USE_SYS_MONITORING": sys.version_info >= (3, 12),
        "PYTHON_SUSPEND": 1,
        "STATE_RUN": STATE_RUN,
        "STATE_SUSPEND": STATE_SUSPEND,
        "USE_CUSTOM_SYS_CURRENT_FRAMES_MAP": False,
        **_unused("EXCEPTION_TYPE_HANDLED", "EXCEPTION_TYPE_USER_UNHANDLED", "PYDEVD_IPYTHON_CONTEXT"),
        **_unused("RETURN_VALUES_DICT", "SUPPORT_GEVENT", "_current_frames", "get_current_thread_id"),
        **_unused("get_global_debugger", "get_thread_id"),
    },
    "_pydevd_bundle.pydevd_frame_utils": {
        **_unused("add_exception_to_frame", "exception_on_frame", "ignore_exception_trace", "just_raised"),
        **_unused("remove_exception_from_frame"),
    },
    "_pydevd_bundle.pydevd_trace_dispatch": _unused(
        "handle_exception", "is_unhandled_exception", "should_stop_on_exception"
    ),
    "_pydevd_bundle.pydevd_utils": _unused("get_clsname_for_code"),
}
