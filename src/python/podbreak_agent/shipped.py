"""Reads a module as it was shipped: as a file, in a zip archive, or compiled and with no source."""

from __future__ import annotations

import errno
import marshal
import os
import sys
from types import CodeType

from .errors import AgentError
from .guard.ownership import pass_on
from .paths import real_path

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

HEADER_BYTES = 16

# Compiled code keeps the name that its source had where it was built. This has each such file's place by that name.
_places: dict[str, str] = {}


def content(file: str) -> bytes:
    """Raises OSError."""
    importer, member = _in_archive(file)
    if importer is None:
        with open(file, "rb") as opened:
            return opened.read()
    try:
        return bytes(importer.get_data(member))
    except Exception:  # zipimport has several, for an archive that was replaced
        pass_on()
        raise OSError(errno.ENOENT, "its archive does not have it") from None


def is_compiled(file: str) -> bool:
    """Whether Python imports the `.pyc` file beside this path. In an archive it prefers one that is up to date."""
    importer, member = _in_archive(file)
    if importer is None:
        return not os.path.exists(file) and os.path.isfile(file + "c")
    folder, name = os.path.split(f"{importer.archive}/{member}")
    try:
        content(file + "c")
        return bool(type(importer)(folder).get_filename(name.removesuffix(".py")).endswith(".pyc"))
    except Exception:
        pass_on()
        return False


def bytecode(file: str) -> CodeType:
    """The code of a file that `is_compiled`."""
    try:
        data = content(file + "c")
        is_current = data.startswith(sys.modules["_frozen_importlib_external"].MAGIC_NUMBER)
        code = marshal.loads(data[HEADER_BYTES:]) if is_current else None
    except (OSError, EOFError, ValueError, TypeError):
        pass_on()
        code = None
    if not isinstance(code, CodeType):
        raise AgentError(
            "SOURCE_NOT_MAPPED",
            f"The process cannot load {file}c: it is unreadable, or was compiled by another version of Python.",
            "Check that this is the copy that runs.",
        )
    _places[real_path(code.co_filename)] = real_path(file)
    return code


def place_of(name: str) -> str:
    """Where the file is whose code has this real path for a name."""
    return _places.get(name, name)


def _in_archive(file: str) -> tuple[Any, str]:
    """The service's own importer of the archive that has the file, and the file's path in that."""
    path = real_path(file)
    for importer in list(sys.path_importer_cache.values()):
        if type(importer).__name__ == "zipimporter":
            archive = real_path(importer.archive) + "/"  # type: ignore[union-attr]
            if path.startswith(archive):
                return importer, path[len(archive) :]
    return None, ""
