"""A copy of pydevd that only the agent can see: it is in neither `sys.modules` nor `sys.path`.

Its modules import through `Modules`, which gives them each other, our stand-ins, and inert placeholders for the parts
of pydevd that were not sent. Every session gets fresh modules, so no cache of an earlier one can matter.
"""

from __future__ import annotations

import builtins
import sys
from collections.abc import Sequence
from types import ModuleType, SimpleNamespace
from typing import Any

from .. import compiled
from ..failure import Failure, record_fault
from ..process import STANDARD_LIBRARY
from .absent import ABSENT
from .threads import Threads

PYDEVD_PREFIXES = ("pydev", "_pydev")
# Imported by pydevd for work that we never give it. They are slow to load, or would change the process.
UNUSED = {"atexit", "getpass", "ntpath", "platform", "socket", "sysconfig", "threading"}
# Whatever the service's environment says.
SETTINGS = {
    "USE_CYTHON_FLAG": "no",
    "SUPPORT_GEVENT": False,
    "DISABLE_FILE_VALIDATION": True,
    "PYDEVD_USE_SYS_MONITORING": sys.version_info >= (3, 12),
}


class Modules:
    def __init__(self, threads: Threads) -> None:
        if not compiled.debugpy:
            raise Failure("DEBUGPY_UNAVAILABLE", "debugpy was not sent to the process.", "Attach again.")
        self._builtins = {**vars(builtins), "__import__": self._import}
        self._modules: dict[str, Any] = {}
        # pydevd.py edits sys.path and sets sys.breakpointhook as it loads.
        self._sys_copy = SimpleNamespace(**{**vars(sys), "path": []})
        self._stand_in("_pydev_bundle.pydev_log", exception=record_fault)
        self._stand_in("_pydev_bundle.pydev_override", overrides=lambda _: lambda method: method)
        self._stand_in("_pydev_bundle._pydev_saved_modules", threading=threads, thread=threads)
        self._stand_in("_pydevd_bundle.pydevd_vm_type", get_vm_type=lambda: "python")
        self._stand_in("platform", python_implementation=lambda: "CPython")
        self._stand_in("sysconfig", get_path=lambda _: STANDARD_LIBRARY)
        constants = self["_pydevd_bundle.pydevd_constants"]
        vars(constants).update(SETTINGS)
        self._stand_in("_pydevd_bundle.pydevd_comm", get_global_debugger=constants.get_global_debugger)

    def __getitem__(self, name: str) -> Any:
        if name not in self._modules:
            if name in compiled.debugpy:
                module = self._modules[name] = ModuleType(name)
                vars(module).update(__builtins__=self._builtins, __file__=compiled.debugpy[name].co_filename)
                exec(compiled.debugpy[name], vars(module))
            else:
                self._stand_in(name)
        return self._modules[name]

    def _stand_in(self, name: str, **members: object) -> None:
        def missing(member: str) -> object:
            if member.startswith("__"):
                raise AttributeError(member)
            child = f"{name}.{member}"
            return self[child] if child in compiled.debugpy or child in self._modules else ABSENT

        module = self._modules[name] = ModuleType(name)
        vars(module).update(members, __getattr__=missing)

    def _import(
        self, name: str, scope: Any = None, _: object = None, fromlist: Sequence[str] = (), level: int = 0
    ) -> Any:
        importer = scope.get("__name__", "") if scope else ""
        if level:
            name = f"{importer.rpartition('.')[0]}.{name}"
        if name.startswith(PYDEVD_PREFIXES) or name in UNUSED:
            return self[name if fromlist else name.partition(".")[0]]
        if name == "sys" and importer == "pydevd":
            return self._sys_copy
        return __import__(name, None, None, fromlist)
