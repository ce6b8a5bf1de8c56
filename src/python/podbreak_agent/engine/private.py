"""A copy of pydevd's engine that only the agent can see, loaded once for the life of the process.

Its modules import each other, a few standard modules, and the stand-ins. Any other import fails, and so does patching a
name that is not there, so a release of debugpy that differs is refused as it loads.
"""

from __future__ import annotations

import builtins
import sys
from types import ModuleType

from .. import compiled
from ..errors import AgentError
from ..guard.ownership import pass_on
from .stand_ins import STAND_INS, STANDARD, is_asked_by_engine

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence
    from typing import Any

_modules: dict[str, Any] = {}
# The stand-ins that pydevd has asked for, as `module.name`.
touched: set[str] = set()


def load(name: str) -> Any:
    if name not in _modules:
        if name not in compiled.debugpy:
            raise AgentError("DEBUGPY_UNAVAILABLE", f"debugpy's {name} was not sent to the process.", "Attach again.")
        module = ModuleType(name)
        vars(module)["__builtins__"] = {**vars(builtins), "__import__": _import, compiled.PASS_ON: _pass_on}
        exec(compiled.debugpy[name], vars(module))
        _modules[name] = module
    return _modules[name]


def patch(module: Any, **members: object) -> None:
    require(module, *members)
    vars(module).update(members)


def require(module: Any, *names: str) -> None:
    if missing := [name for name in names if not hasattr(module, name)]:
        raise _mismatch(f"{module.__name__} has no {', '.join(missing)}")


def _pass_on() -> tuple[()]:
    """Runs in front of each of pydevd's `except` clauses, many of which swallow everything. It matches nothing."""
    if sys.exc_info()[0] is RecursionError:
        raise
    pass_on()
    return ()


def _import(name: str, _: object = None, __: object = None, names: Sequence[str] | None = (), level: int = 0) -> Any:
    if name in compiled.debugpy:
        return load(name)
    if name in STANDARD:
        return __import__(name, {}, None, names)
    if name not in STAND_INS:
        raise _mismatch(f"it imports {name}, which has no stand-in")
    return _StandIn(name)


class _StandIn:
    def __init__(self, module: str) -> None:
        self._module = module

    def __getattr__(self, name: str) -> object:
        if not is_asked_by_engine():
            raise AttributeError(name)
        if name not in STAND_INS[self._module]:
            raise _mismatch(f"it uses {self._module}.{name}, which has no stand-in")
        touched.add(f"{self._module}.{name}")
        return STAND_INS[self._module][name]


def _mismatch(what: str) -> AgentError:
    return AgentError(
        "DEBUGPY_UNAVAILABLE",
        f"debugpy's engine is not what the agent expects: {what}.",
        "This is a bug in podbreak. Please report it.",
    )
