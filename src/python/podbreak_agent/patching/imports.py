"""A finder on `sys.meta_path`, for the files of a patch that the process has not loaded yet.

A new file is imported from memory. A file that the container has is imported from there, and patched before its
importer goes on, so that it can be reverted too.
"""

from __future__ import annotations

import os
import sys

from .. import guard, source
from ..paths import real_path
from . import slots
from .slots import Slot

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Sequence
    from importlib.machinery import ModuleSpec
    from types import FrameType, ModuleType
    from typing import Any
else:
    ModuleSpec = sys.modules["_frozen_importlib"].ModuleSpec


class Finder:
    """`on_loaded` is called inside the guard, with a module that has just run."""

    def __init__(self, on_loaded: Callable[[FrameType, ModuleType], None]) -> None:
        self._on_loaded = guard.guarded(on_loaded)
        self._new_spec = guard.hook(self._spec_of_new)  # not `guarded`, since the patch's own imports need it too
        self._new: dict[str, str] = {}  # texts by real path
        self._stems: set[str] = set()  # the last names of the modules that may be the patch's
        self.created: dict[str, str] = {}  # by name: the text that each new module was made from

    def look_for(self, new: dict[str, str], unloaded: Sequence[str]) -> None:
        paths = (file.removesuffix("/__init__.py").removesuffix(".py") for file in (*new, *unloaded))
        self._new, self._stems = new, set(map(os.path.basename, paths))
        # A new list, since another thread may be going through the old one.
        others = [each for each in sys.meta_path if each is not self]
        if bool(self._stems) == (len(others) == len(sys.meta_path)):
            sys.meta_path = [self, *others] if self._stems else others

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> ModuleSpec | None:
        if name.rpartition(".")[2] not in self._stems:
            return None
        if new := self._new_spec(name, path):
            return new  # type: ignore[no-any-return]
        for finder in sys.meta_path[sys.meta_path.index(self) + 1 :] if self in sys.meta_path else ():
            if spec := hasattr(finder, "find_spec") and finder.find_spec(name, path, target):
                if hasattr(spec.loader, "exec_module") and spec.has_location:
                    spec.loader = _ThenPatching(spec.loader, self._on_loaded)  # type: ignore[assignment]
                return spec
        return None

    def drop_created(self, users: list[slots.Weak], besides: Sequence[str] = ()) -> None:
        """Removes the new modules from `sys.modules`, once the code in `users` has been freed."""
        for name in self.created.keys() - set(besides):
            del self.created[name]
            slots.retire(_slots_of(name), users)

    def _spec_of_new(self, _: FrameType, name: str, path: Any) -> ModuleSpec | None:
        for folder in sys.path if path is None else path:
            stem = os.path.abspath(os.path.join(folder, name.rpartition(".")[2]))
            for file in (f"{stem}/__init__.py", f"{stem}.py"):
                if (text := self._new.get(real_path(file))) is not None:
                    self.created[name] = text
                    spec = ModuleSpec(name, _FromMemory(text), origin=file)  # type: ignore[arg-type]
                    spec.has_location = True
                    spec.submodule_search_locations = [stem] if file.startswith(f"{stem}/") else None
                    return spec
        return None


def forget_lingering(module: ModuleType) -> None:
    """Removes a module that an earlier patch had added, so that it is imported again. Any other stays."""
    found = _slots_of(module.__name__)
    for slot in found if slots.is_lingering(found[0]) else ():
        slots.adopt(slot)
        next(slot.write(slots.ABSENT))


def _slots_of(name: str) -> list[Slot]:
    parent, _, child = name.rpartition(".")
    return [Slot(sys.modules, name), *([Slot(vars(sys.modules[parent]), child)] if parent in sys.modules else [])]


class _FromMemory:
    def __init__(self, text: str) -> None:
        self._text = text

    def create_module(self, _: ModuleSpec) -> None:
        return None

    def exec_module(self, module: ModuleType) -> None:
        module.__builtins__ = vars(sys.modules["builtins"])  # type: ignore[attr-defined]  # not the agent's
        exec(source.compile_quietly(self._text, str(module.__file__), "exec"), vars(module))


class _ThenPatching:
    """Stands in for a loader until its module runs."""

    def __init__(self, loader: Any, on_loaded: Callable[[ModuleType], None]) -> None:
        self._loader, self._on_loaded = loader, on_loaded

    def __getattr__(self, name: str) -> Any:
        return getattr(self._loader, name)

    def exec_module(self, module: Any) -> None:
        module.__loader__ = module.__spec__.loader = self._loader
        self._loader.exec_module(module)
        self._on_loaded(module)
