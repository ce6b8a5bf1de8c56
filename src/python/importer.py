"""Imports the agent into a service, and the standard modules that it needs, without Python's import system.

That system would search the application's path, add to `sys.modules`, and hold locks that a forked child inherits. This
one borrows a standard module that the service has loaded already, and otherwise loads a copy that only the agent sees.

A bundle is this file's text, then a path and a text for each file, all separated by NUL bytes. `payload.py` compiles
this file with annotations left unevaluated, since `from __future__ import annotations` would be an import too.
"""

import _imp
import _thread
import builtins
import posix
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Sequence
    from importlib import machinery
    from importlib.machinery import ModuleSpec
    from typing import Any
else:
    import _frozen_importlib_external as machinery  # always loaded, unlike importlib
    from _frozen_importlib import ModuleSpec

OWN_FILES = "<podbreak>/"
# A privately loaded module would register its classes in the service's copies of these.
NEVER_BORROWED = ("copyreg", "enum")

Module: Any = type(sys)


class ReadOnlyLoader(machinery.SourceFileLoader):
    def set_data(self, *_: object, **__: object) -> None:
        """Writes no bytecode."""


class Importer:
    """Loads modules from the bundle and from the standard library, which is in `folders`.

    `create` makes a C module from its spec. `given` has the modules that were already made that way.
    """

    def __init__(
        self, bundle: bytes, folders: list[str], create: Callable[[ModuleSpec], Any], given: dict[str, Any]
    ) -> None:
        fields = bundle.split(b"\0")[1:]
        self._files = dict(zip(map(bytes.decode, fields[::2]), fields[1::2]))
        self._folders, self._create = folders, create
        self.modules = dict(given)
        self._complete = dict(given)  # the modules as they were when no import was under way
        self._lock, self._pid, self._depth = _thread.RLock(), posix.getpid(), 0
        self._builtins = {**vars(builtins), "__import__": self.import_statement}
        self._private_sys = Module("sys")
        vars(self._private_sys).update(modules=self.modules, __getattr__=sys.__getattribute__)

    def get_data(self, path: str) -> bytes:
        return self._files[path.removeprefix(OWN_FILES)]

    def load(self, name: str) -> Any:
        if self._pid != posix.getpid():  # this is a forked child, and the fork may have interrupted an import
            self._lock, self._pid, self._depth = _thread.RLock(), posix.getpid(), 0
            self._roll_back()
        if type(self._lock) is not _thread.RLock:  # eventlet swaps each one that it finds for one of its greenlets
            self._lock = _thread.RLock()
        with self._lock:
            if name in self.modules:
                return self.modules[name]
            self._depth += 1
            try:
                module = self._load(name)
            except BaseException:
                self.modules.pop(name, None)
                raise
            finally:
                self._depth -= 1
            if self._depth == 0:
                self._complete = dict(self.modules)
            return module

    def import_statement(
        self, name: str, scope: Any = None, _: object = None, names: Sequence[str] | None = (), level: int = 0
    ) -> Any:
        if type(names) is list:  # the caller is C code, which then looks in `sys.modules`
            return __import__(name)
        if name == "sys":
            return sys if scope.get("__loader__", self) is self else self._private_sys
        if level:
            name = ".".join(filter(None, [scope["__package__"].rsplit(".", level - 1)[0], name]))
        module = self.load(name)
        for member in names or ():
            if member != "*" and hasattr(module, "__path__") and not hasattr(module, member):
                self.load(f"{name}.{member}")
        return module if names else self.load(name.partition(".")[0])

    def _roll_back(self) -> None:
        for name in self.modules.keys() - self._complete.keys():
            parent, _, child = name.rpartition(".")
            if self._is_private(parent):
                vars(self.modules[parent]).pop(child, None)
        self.modules.clear()
        self.modules.update(self._complete)

    def _is_private(self, name: str) -> bool:
        return name in self.modules and self.modules[name] is not sys.modules.get(name)

    def _load(self, name: str) -> Any:
        parent_name, _, child = name.rpartition(".")
        parent = self.load(parent_name) if parent_name else None
        if name in self.modules:  # its package imported it
            return self.modules[name]
        if parent and type(getattr(parent, child, None)) is Module and not self._is_private(parent_name):
            return getattr(parent, child)
        module = self._from_bundle(name) or (not parent and self._borrowed(name)) or self._from_library(name, parent)
        self.modules[name] = module
        if self._is_private(parent_name):
            setattr(parent, child, module)
        return module

    def _from_bundle(self, name: str) -> Any:
        stem = name.replace(".", "/")
        path = next((path for path in (f"{stem}.py", f"{stem}/__init__.py") if path in self._files), None)
        if path is None:
            return None
        spec = ModuleSpec(name, self, origin=OWN_FILES + path, is_package=path != f"{stem}.py")  # type: ignore[arg-type]
        return self._run(spec, compile(self._files[path], OWN_FILES + path, "exec", dont_inherit=True))

    def _borrowed(self, name: str) -> Any:
        """The service's module of that name, if it is the standard one and has finished loading."""
        module = sys.modules.get(name)
        spec = vars(module).get("__spec__") if type(module) is Module else None
        if name in NEVER_BORROWED or spec is None or getattr(spec, "_initializing", False):
            return None
        places = ("built-in", "frozen", *(f"{folder}/{name}" for folder in self._folders))
        return module if str(spec.origin).startswith(places) else None

    def _from_library(self, name: str, parent: Any) -> Any:
        if _imp.is_builtin(name):
            return self._create(ModuleSpec(name, None, origin="built-in"))
        kinds = (machinery.ExtensionFileLoader, _imp.extension_suffixes()), (ReadOnlyLoader, [".py"])
        for folder in getattr(parent, "__path__", self._folders):
            spec = machinery.FileFinder(folder, *kinds).find_spec(name)
            if spec and isinstance(spec.loader, ReadOnlyLoader):
                return self._run(spec, spec.loader.get_code(name))
            if spec and spec.loader:
                return self._create(spec)
        raise ModuleNotFoundError(f"The standard library has no {name}", name=name)

    def _run(self, spec: ModuleSpec, code: Any) -> Any:
        module = self.modules[spec.name] = Module(spec.name)
        vars(module).update(__spec__=spec, __loader__=spec.loader, __package__=spec.parent, __file__=spec.origin)
        if spec.submodule_search_locations is not None:
            module.__path__ = spec.submodule_search_locations
        module.__builtins__ = self._builtins
        exec(code, vars(module))
        return module
