"""How the application's source uses a name of one of its modules. What was done with it at import cannot be undone."""

from __future__ import annotations

import _ast
import sys

from .. import lines, process, source
from ..errors import AgentError
from ..guard.ownership import pass_on
from ..paths import real_path
from .syntax import DEFINITIONS, executed, is_main_block, last_name

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

    from ..library import Application
    from .version import Version


class Uses:
    def __init__(self) -> None:
        self.is_read_at_import = self.is_called_at_import = self.is_in_function = False
        self.is_passed = False  # it is used without being called, as one that is registered is
        self.is_imported = False

    def add(self, other: Uses) -> None:
        vars(self).update((name, True) for name, is_so in vars(other).items() if is_so)


class Usage:
    def __init__(self, application: Application) -> None:
        self._application = application
        self._known: dict[tuple[str, str, str], Uses] = {}  # by file, module and name, for files that are not patched

    def of(self, name: str, module: str, own: Version, texts: dict[str, str]) -> Uses:
        """`texts` are those of the patch, by real path."""
        uses = uses_in(own.tree, lambda node: isinstance(node, _ast.Name) and node.id == name)
        for file in map(real_path, filter(self._application.owns, process.loaded_modules())):
            if file in texts:
                uses.add(Uses() if file == real_path(own.file) else _uses_from(texts[file].encode(), module, name))
                continue
            if (file, module, name) not in self._known:
                self._known[file, module, name] = _uses_from(_read(file), module, name)
            uses.add(self._known[file, module, name])
        return uses

    def ran_at_import(self, function: str, module: str, own: Version, texts: dict[str, str]) -> bool:
        """Whether a function of the top level was called at import, or by one of its file that was."""
        callers = [function]
        for each in callers:
            if _is_factory(each) or self.of(each, module, own, texts).is_called_at_import:
                return True
            callers += (name for name in functions_naming(each, own) if name not in callers)
        return False


def _is_factory(function: str) -> bool:
    """Whether the server was told to call it, as by `gunicorn 'shop:create_app()'` or `uvicorn --factory`."""
    words = list(map(str, getattr(sys, "argv", ())))
    return any(f":{function}(" in word or ("--factory" in words and word.endswith(f":{function}")) for word in words)


def functions_naming(name: str, version: Version) -> list[str]:
    """The top-level functions that use the name. A use in one of their inner functions does not count."""
    return [
        function
        for (function, _), code in version.codes.items()
        if "." not in function
        and any(name in each.co_names for each in lines.nested(code) if each is code or each.co_name[0] == "<")
    ]


def uses_in(tree: Any, refers: Callable[[Any], bool]) -> Uses:
    uses, called = Uses(), set()
    at_import = set(map(id, executed(each for each in tree.body if not is_main_block(each))))
    for node in source.walk(tree):
        if isinstance(node, _ast.Call):
            called.add(id(node.func))
        elif isinstance(node, DEFINITIONS):
            called.update(map(id, node.decorator_list))
        elif refers(node) and isinstance(node.ctx, _ast.Load):
            is_early, is_called = id(node) in at_import, id(node) in called
            uses.is_read_at_import |= is_early
            uses.is_called_at_import |= is_early and is_called
            uses.is_in_function |= not is_early
            uses.is_passed |= not is_called
    return uses


def _uses_from(text: bytes, module: str, name: str) -> Uses:
    """How another file uses the name, which it may get from the module or from a package above that."""
    owners = set(module.split("."))
    if name.encode() not in text or not (b"from ." in text or any(each.encode() in text for each in owners)):
        return Uses()
    try:
        tree = source.parse(text, "<usage>", "exec")
    except (SyntaxError, ValueError):
        pass_on()
        return Uses()
    aliases: set[str] = set()
    for node in source.walk(tree):
        if isinstance(node, _ast.ImportFrom) and (node.module or module).rpartition(".")[2] in owners:
            aliases.update(each.asname or name for each in node.names if each.name in (name, "*"))
        elif isinstance(node, _ast.alias) and node.asname and node.name.rpartition(".")[2] in owners:
            owners.add(node.asname)

    def refers(node: Any) -> bool:
        if isinstance(node, _ast.Attribute):
            return node.attr == name and last_name(node.value) in owners
        return isinstance(node, _ast.Name) and node.id in aliases

    uses = uses_in(tree, refers)
    uses.is_imported = bool(aliases)
    return uses


def _read(file: str) -> bytes:
    try:
        return source.read_from_disk(file)
    except AgentError:
        return b""
