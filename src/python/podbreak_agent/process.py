"""What the process has loaded, which cannot be seen from outside it."""

from __future__ import annotations

import os
import sys
from types import ModuleType

from . import compiled, source
from .errors import diagnostics
from .library import is_standard

TYPE_CHECKING = False
if TYPE_CHECKING:
    from .protocol import Hello


def hello() -> Hello:
    return {
        "python": sys.version.split()[0],
        "import_path": [os.path.abspath(entry) for entry in list(sys.path) if isinstance(entry, str)],
        "files": [file for file in loaded_modules() if not is_standard(file)],
        "has_debugpy": bool(compiled.debugpy),
        "patched": source.patched_texts(),
        "diagnostics": list(diagnostics),
    }


def loaded_modules() -> dict[str, dict[str, object]]:
    """The namespace of each module, by where its source is or would be. A lazy module is not made to load."""
    modules = (module for module in list(sys.modules.values()) if issubclass(type(module), ModuleType))
    namespaces = (ModuleType.__getattribute__(module, "__dict__") for module in modules)
    return {
        os.path.abspath(file.removesuffix("c")): namespace
        for namespace in namespaces
        if isinstance(file := namespace.get("__file__"), str) and file.endswith((".py", ".pyc"))
    }
