"""Replaces functions of the service, and puts them back."""

from __future__ import annotations

import sys
from types import FunctionType, ModuleType

from .. import lines, native, source, specialization
from ..values import contents

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

    Wrap = Callable[[Any], Any]

KEYWORD = "_podbreak"
DETOUR = """
def outer({free}):
    {kind}def inner(*arguments, _podbreak, **keywords):
        ({free})
        return ({wait}_podbreak(*arguments, **keywords))
"""


def loaded(module: str, name: str = "") -> Any:
    """A module that the service has imported, or one of its members. None until then."""
    found = sys.modules.get(module)
    if not issubclass(type(found), ModuleType):
        return None
    return contents.module_namespace(found).get(name) if name else found


class Patches:
    """Takes no lock, since `undo` also runs in a forked child."""

    def __init__(self) -> None:
        self._attributes: dict[tuple[int, str], tuple[Any, Any, Any]] = {}
        self._functions: dict[FunctionType, FunctionType] = {}

    def attribute(self, holder: Any, name: str, wrap: Wrap) -> bool:
        """Wraps a function that a class or a module holds. False if it holds none, or cannot be changed."""
        is_class = issubclass(type(holder), type)
        old = None if holder is None else _namespace(holder).get(name)
        if old is None or (is_class and not hasattr(type(old), "__get__")):
            return False
        if (id(holder), name) in self._attributes:
            return True
        original = old.__get__(None, holder) if is_class else old
        new = wrap(original)
        new.__name__, new.__wrapped__ = name, original
        entry = holder, old, new
        if self._attributes.setdefault((id(holder), name), entry) is entry:
            _store(holder, name, new)
        return True

    def function(self, function: FunctionType, wrap: Wrap) -> None:
        """Sends a function's calls through a wrapper, whoever holds it, by giving it other code."""
        if function in self._functions:
            return
        code = function.__code__
        copy = FunctionType(code, function.__globals__, function.__name__, function.__defaults__, function.__closure__)
        copy.__kwdefaults__ = function.__kwdefaults__
        detour = _detour(code)
        if self._functions.setdefault(function, copy) is copy:
            # A call takes its code and its defaults at the same moment, so one that is under way needs nothing later.
            function.__kwdefaults__ = {**(copy.__kwdefaults__ or {}), KEYWORD: wrap(copy)}
            function.__code__ = detour

    def undo(self) -> None:
        """A wrapper that another tool has wrapped since must stay. It passes every call through."""
        for key, (holder, old, new) in list(self._attributes.items()):
            if _namespace(holder).get(key[1]) is new:
                _store(holder, key[1], old)
                self._attributes.pop(key, None)
        for function, copy in list(self._functions.items()):
            function.__code__ = copy.__code__
            function.__kwdefaults__ = copy.__kwdefaults__
            specialization.restore([function])
            self._functions.pop(function, None)


def _namespace(holder: Any) -> Any:
    return contents.class_namespace(holder) if issubclass(type(holder), type) else vars(holder)


def _store(holder: Any, name: str, value: object) -> None:
    (type.__setattr__ if issubclass(type(holder), type) else ModuleType.__setattr__)(holder, name, value)


def _detour(code: Any) -> Any:
    """Code of the same kind and with as many free variables, which calls its keyword argument."""
    free = "".join(f"free{index}, " for index in range(len(code.co_freevars)))
    kinds = {lines.CO_COROUTINE: ("async ", "await "), lines.CO_GENERATOR: ("", "yield from ")}
    kind, wait = kinds.get(code.co_flags & lines.CO_RESUMABLE, ("", ""))
    text = DETOUR.format(free=free, kind=kind, wait=wait)
    return list(lines.nested(source.compile_quietly(text, f"{native.OWN_FILES}/detour", "exec")))[-1]
