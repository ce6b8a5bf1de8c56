"""Finds CPython and its C library in a process, and refuses those that the agent cannot run in."""

from __future__ import annotations

from .elf import LoadedObject, loaded_objects
from .launch import LIBC_FUNCTIONS, PYTHON_FUNCTIONS
from .procfs import Mapping, Memory
from .refusal import TARGET_NOT_RUNNING, UNSUPPORTED_PYTHON, Refusal

NEWEST_MINOR = 15
# Py_Version came with 3.11. Each of these came with the release beside it.
FIRST_EXPORTS = (("Py_NewRef", 10), ("PyFrame_GetCode", 9))
# Where _PyRuntime holds `initialized`. Since 3.13 it starts with a table of offsets for debuggers.
INITIALIZED_AT = {9: 12, 10: 12, 11: 16, 12: 16}
FREE_THREADED_AT, FINALIZING_OFFSET_AT, INITIALIZED_BEFORE_FINALIZING = 16, 32, 8
UNKNOWN_INTERNALS = "podbreak's agent relies on CPython's internals, and has not been checked against that version's"
NEEDS_GIL = "podbreak's agent needs the GIL to read other threads' frames, and could crash the service without it"
USE_SUPPORTED = f"Run the service on a standard build of CPython 3.9 to 3.{NEWEST_MINOR}."


class Interpreter:
    def __init__(self, pid: int, memory: Memory, mappings: list[Mapping]) -> None:
        self._pid = pid
        # Reading an object makes its pages resident in the process, so extension modules are read only on demand.
        self.objects = list(loaded_objects(memory, [m for m in mappings if ".cpython-" not in m.path]))
        self.extension_modules = loaded_objects(memory, [m for m in mappings if ".cpython-" in m.path])
        self.python = self._find_python()
        self._require_running(memory, self._supported_minor(memory))

        musl = self._exporter("__dls3")
        libc = musl or self._exporter("gnu_get_libc_version")
        if libc is None:
            raise self._unsupported("libc", "has neither glibc nor musl as a shared library")
        self.is_musl = musl is not None
        # Before glibc 2.34, threads and the calls that block are in libpthread.
        threads = libc if libc.find("pthread_create") else self._exporter("__pthread_unwind_next")
        self.libc = [libc] if threads in (None, libc) else [threads or libc, libc]
        self.functions = {
            **{name: self._function(name, [self.python]) for name in PYTHON_FUNCTIONS},
            **{name: self._function(name, self.libc) for name in LIBC_FUNCTIONS},
        }
        #: With an allocator linked into it, running the interpreter's text no longer proves that malloc is free.
        self.holds_malloc = self.python.find("malloc") is not None

    def in_libc(self, address: int) -> bool:
        return any(part.runs(address) for part in self.libc)

    def _exporter(self, name: str) -> LoadedObject | None:
        return next((candidate for candidate in self.objects if candidate.find(name)), None)

    def _find_python(self) -> LoadedObject:
        python = self._exporter("PyGILState_Ensure")
        if python:
            return python
        if self._exporter("PyPyGILState_Ensure"):
            raise self._unsupported("pypy", "runs PyPy")
        raise self._unsupported("not_python", "has not loaded a CPython that exports its C API")

    def _supported_minor(self, memory: Memory) -> int:
        version = self.python.find("Py_Version")
        if version is None:
            minor = next((minor for name, minor in FIRST_EXPORTS if self.python.find(name)), None)
            if minor is None:
                raise self._unsupported("version", "runs a Python older than 3.9")
            return minor
        minor, major = memory.read(version + 2, 2)
        if (major, minor) > (3, NEWEST_MINOR):
            raise self._unsupported("version", f"runs Python {major}.{minor}. {UNKNOWN_INTERNALS}")
        return minor

    def _require_running(self, memory: Memory, minor: int) -> None:
        # A program that embeds libpython may hold the live copy of its data (a copy relocation).
        runtime = self._function("_PyRuntime", [*(o for o in self.objects if o is not self.python), self.python])
        offset = INITIALIZED_AT.get(minor)
        if offset is None:
            if memory.read_int(runtime + FREE_THREADED_AT, 8):
                raise self._unsupported("free_threaded", f"runs a free-threaded build of Python 3.{minor}. {NEEDS_GIL}")
            offset = memory.read_int(runtime + FINALIZING_OFFSET_AT, 8) - INITIALIZED_BEFORE_FINALIZING
        if not memory.read_int(runtime + offset, 4):
            raise Refusal(
                TARGET_NOT_RUNNING,
                "not_initialized",
                f"The interpreter in process {self._pid} has not started yet, or is shutting down.",
                "Try again once the service is up.",
            )

    def _function(self, name: str, objects: list[LoadedObject]) -> int:
        for candidate in objects:
            if address := candidate.find(name):
                return address
        raise self._unsupported("missing_symbol", f"does not export {name}")

    def _unsupported(self, blocker: str, predicate: str) -> Refusal:
        return Refusal(UNSUPPORTED_PYTHON, blocker, f"Process {self._pid} {predicate}.", USE_SUPPORTED)
