"""Finds a loaded function by its dotted name, through re-exports, base classes and decorators. No code of it runs."""

from __future__ import annotations

import os
import sys
from types import FunctionType

from . import decorators
from .values import contents
from .values.completion import MISSING, attribute

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from .protocol import RemoteLine


def find_function(name: str) -> RemoteLine | None:
    """The first line of the function's header. None if it is not loaded, or not written in Python."""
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
    return next((each for each in reversed(decorators.layers(value)) if type(each) is FunctionType), None)
