"""What only the inside of the process knows about its code."""

from __future__ import annotations

import os
import sys
from functools import lru_cache
from types import FrameType, ModuleType

from .failure import diagnostics
from .paths import real_path

STANDARD_LIBRARY = os.path.dirname(getattr(os, "__file__", "")) + "/"
PACKAGE_FOLDERS = ("site-packages/", "dist-packages/")
MAX_FILE_NAMES = 4096  # a service can make up names without end


def describe() -> dict[str, object]:
    return {
        "python": sys.version.split()[0],
        "import_path": [os.path.abspath(entry) for entry in list(sys.path) if isinstance(entry, str)],
        "files": [file for file in loaded_modules() if not is_standard(file)],
        "diagnostics": list(diagnostics),
    }


def loaded_modules() -> dict[str, dict[str, object]]:
    """The namespace of each module, by its source file. A lazy module is not made to load."""
    modules = (module for module in list(sys.modules.values()) if issubclass(type(module), ModuleType))
    namespaces = (ModuleType.__getattribute__(module, "__dict__") for module in modules)
    return {
        os.path.abspath(file): namespace
        for namespace in namespaces
        if isinstance(file := namespace.get("__file__"), str) and file.endswith(".py")
    }


def is_standard(file: str) -> bool:
    return file.startswith(STANDARD_LIBRARY) and not is_installed(file)


def is_installed(file: str) -> bool:
    return any(folder in file for folder in PACKAGE_FOLDERS)


@lru_cache(maxsize=MAX_FILE_NAMES)
def is_library(file: str) -> bool:
    return file.startswith("<") or is_standard(file) or is_installed(file)


class Application:
    """Tells the user's code from libraries. With no roots, it is all that is neither standard nor installed."""

    def __init__(self, roots: list[str], with_libraries: bool = False) -> None:
        self._with_libraries = with_libraries
        self._roots = [real_path(root).rstrip("/") + "/" for root in roots] or ["/"]
        self._known: dict[str, bool] = {}

    def owns(self, file: str) -> bool:
        is_owned = self._known.get(file)
        if is_owned is None:
            if len(self._known) > MAX_FILE_NAMES:
                self._known.clear()
            is_wanted = self._with_libraries or (not is_standard(file) and self._under_root(file))
            is_owned = self._known[file] = is_wanted and not file.startswith("<")
        return is_owned

    def owns_frame(self, frame: FrameType) -> bool:
        return self.owns(frame.f_code.co_filename)

    def _under_root(self, file: str) -> bool:
        paths = (os.path.abspath(file), real_path(file))
        return any(
            path.startswith(root) and not is_installed(path[len(root) :]) for root in self._roots for path in paths
        )
