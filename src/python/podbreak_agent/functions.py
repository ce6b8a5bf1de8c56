"""Finds a loaded function by its dotted name, through re-exports, base classes and decorators. No code of it runs."""

from __future__ import annotations

import os
import sys
from types import FunctionType, MethodType

from .values import contents
from .values.completion import MISSING, attribute
from .values.view import stored

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from .protocol import RemoteLine

MAX_WRAPPERS = 20


def find_function(name: str) -> RemoteLine | None:
    """The line is that of its header. None if it is not loaded, or not written in Python."""
    parts = name.split(".")
    for split in range(len(parts) - 1, 0, -1):
        value: Any = sys.modules.get(".".join(parts[:split]), MISSING)
        for part in parts[split:]:
            is_class = issubclass(type(value), type)
            value = contents.class_attribute(value, part) if is_class else attribute(value, part)
        if (function := _unwrapped(value)) and function.__code__.co_filename.endswith(".py"):
            code, loaded = function.__code__, function.__globals__.get("__file__")
            file = loaded[:-1] if type(loaded) is str and loaded.endswith(".pyc") else code.co_filename
            return {"file": os.path.abspath(file), "line": code.co_firstlineno}
    return None


def _unwrapped(value: Any) -> FunctionType | None:
    found = None
    for _ in range(MAX_WRAPPERS):
        found = value if type(value) is FunctionType else found
        if type(value) in (classmethod, staticmethod, MethodType):
            value = value.__func__
        elif type(value) is property:
            value = value.fget
        elif type(value) is FunctionType:
            value = vars(value).get("__wrapped__")
        else:
            held = stored(value)  # as a cached property holds its function
            value = held.get("real_func", held.get("func", held.get("fget")))
        if value is None:
            break
    return found
