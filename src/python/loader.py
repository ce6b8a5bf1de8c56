"""Imports packages from memory, so that the relay needs no writable disk.

A bundle is this file's text, then a path and a text for each module, all separated by NUL bytes.
"""

from __future__ import annotations

import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from importlib.machinery import ModuleSpec
    from types import ModuleType
else:
    from _frozen_importlib import ModuleSpec  # always loaded, unlike importlib


class BundleImporter:
    def __init__(self, bundle: bytes, aliases: dict[str, str]) -> None:
        fields = bundle.split(b"\0")[1:]
        self.modules: dict[str, tuple[str, bytes]] = {}
        for path, text in zip(map(bytes.decode, fields[::2]), fields[1::2]):
            package, *rest = path.removesuffix(".py").removesuffix("/__init__").split("/")
            self.modules[".".join([aliases.get(package, package), *rest])] = path, text

    def find_spec(self, name: str, path: object = None, target: object = None) -> ModuleSpec | None:
        if name not in self.modules:
            return None
        is_package = self.modules[name][0].endswith("/__init__.py")
        return ModuleSpec(name, self, is_package=is_package)  # type: ignore[arg-type]

    def create_module(self, spec: ModuleSpec) -> None:
        return None

    def exec_module(self, module: ModuleType) -> None:
        path, text = self.modules[module.__name__]
        exec(compile(text, f"<podbreak>/{path}", "exec", dont_inherit=True), vars(module))


def install(bundle: bytes, aliases: dict[str, str], entry: str) -> ModuleType:
    """Makes the bundle importable, with packages renamed by `aliases`, and returns the package `entry`."""
    if entry not in sys.modules:
        sys.meta_path.append(BundleImporter(bundle, aliases))
    return __import__(entry)
