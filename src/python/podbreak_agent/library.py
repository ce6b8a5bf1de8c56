"""Answers "is this library code?" for the whole agent.

Library code is the standard library, installed packages, what pex adds to an application, and code that has no file,
such as `<string>`. `Application` adds what the host knows: the folders that hold the user's code. `listener.py` runs
without the agent and so repeats `is_standard`; a test keeps the two equal.
"""

from __future__ import annotations

import os
from functools import lru_cache

from .lines import ANNOTATIONS
from .paths import real_path

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import FrameType

STANDARD_LIBRARY = os.path.dirname(getattr(os, "__file__", "")) + "/"
PACKAGE_FOLDERS = ("site-packages/", "dist-packages/")
PEX_FOLDERS = ("/.bootstrap/pex/", "/.deps/", "/installed_wheels/")
PEX_HASH_CHARS = 40
MAX_FILE_NAMES = 4096  # bounds each cache of file names, since a service can generate any number of them


def is_standard(file: str) -> bool:
    return file.startswith(STANDARD_LIBRARY) and not is_installed(file)


def is_installed(file: str) -> bool:
    return any(folder in file for folder in PACKAGE_FOLDERS)


def _is_of_pex(file: str) -> bool:
    """pex keeps its own code and the dependencies beside the application's, and writes the script that starts it."""
    folder, _, name = file.rpartition("/")
    is_unzipped = "/unzipped_pexes/" in folder and len(folder.rpartition("/")[2]) == PEX_HASH_CHARS
    is_script = name == "pex" or (name == "__main__.py" and (is_unzipped or folder.endswith(".pex")))
    return is_script or any(part in file for part in PEX_FOLDERS)


def _has_no_file(file: str) -> bool:
    return file.startswith("<")


@lru_cache(maxsize=MAX_FILE_NAMES)
def is_library(file: str) -> bool:
    """For code that several probes share, and that therefore has no one `Application` to ask."""
    return _has_no_file(file) or is_standard(file) or is_installed(file) or _is_of_pex(file)


class Application:
    """The user's code: all that is under the roots, or anywhere if there are none, and is not library code.

    A root may itself be inside `site-packages`, for an application that is installed. With `with_libraries`, every
    file counts as the user's.
    """

    def __init__(self, roots: list[str], with_libraries: bool = False) -> None:
        self._with_libraries = with_libraries
        self._roots = [real_path(root).rstrip("/") + "/" for root in roots] or ["/"]
        self._known: dict[str, bool] = {}

    def owns(self, file: str) -> bool:
        is_owned = self._known.get(file)
        if is_owned is None:
            if len(self._known) > MAX_FILE_NAMES:
                self._known.clear()
            is_owned = self._known[file] = not _has_no_file(file) and (
                self._with_libraries or (not (is_standard(file) or _is_of_pex(file)) and self._under_root(file))
            )
        return is_owned

    def owns_frame(self, frame: FrameType) -> bool:
        code = frame.f_code
        return self.owns(code.co_filename) and code.co_name != ANNOTATIONS

    def _under_root(self, file: str) -> bool:
        paths = (os.path.abspath(file), real_path(file))
        return any(
            path.startswith(root) and not is_installed(path[len(root) :]) for root in self._roots for path in paths
        )
