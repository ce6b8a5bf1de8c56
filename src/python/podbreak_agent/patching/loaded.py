"""Which modules were loaded from a file, and from which text. Through a mount, the file changes with the checkout."""

from __future__ import annotations

import os
import sys
import time
from types import ModuleType

from .. import process, source
from ..errors import AgentError
from ..guard.ownership import pass_on
from ..library import Application
from ..paths import real_path
from ..values import contents

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Collection, Iterator

STARTED_FIELD = 19  # in /proc/PID/stat, after the name


def modules_of(files: Collection[str]) -> list[tuple[str, ModuleType]]:
    """The fully imported modules of these files, each with its real path. A file may be loaded under two names."""
    names = set(map(os.path.basename, files))
    found = {}
    for module in list(sys.modules.values()) if files else ():
        namespace = contents.module_namespace(module) if issubclass(type(module), ModuleType) else {}
        file = namespace.get("__file__")
        if type(file) is str and file.rpartition("/")[2] in names and real_path(file) in files:
            if not getattr(namespace.get("__spec__"), "_initializing", False):
                found[id(module)] = real_path(file), module
    return list(found.values())


def texts_of(file: str, earlier: list[str]) -> Iterator[str | bytes]:
    """The texts that the file may have been loaded from, likeliest first. `earlier` are the checkout's past texts."""
    is_modified = _is_modified(file, _started_at())
    yield from earlier if is_modified else ()
    try:
        yield source.read_from_disk(file)
    except AgentError:
        pass
    yield from () if is_modified else earlier


def modified_files(roots: list[str]) -> list[str]:
    """The application's loaded files that have been written since the service began."""
    application, started_at = Application(roots), _started_at()
    return [file for file in process.loaded_modules() if application.owns(file) and _is_modified(file, started_at)]


def _is_modified(file: str, started_at: float) -> bool:
    try:
        return os.stat(file).st_ctime > started_at
    except OSError:
        pass_on()
        return False


def _started_at() -> float:
    """When the process started. For a forked worker it is when its parent did, which may have loaded the code."""
    try:
        parent = os.getppid()
        is_fork = parent > 0 and real_path(f"/proc/{parent}/exe") == real_path("/proc/self/exe")
        with open(f"/proc/{parent if is_fork else 'self'}/stat", "rb") as stat:
            ticks = int(stat.read().rpartition(b")")[2].split()[STARTED_FIELD])
    except OSError:
        pass_on()
        return 0
    return time.time() - time.clock_gettime(time.CLOCK_BOOTTIME) + ticks / os.sysconf("SC_CLK_TCK")
