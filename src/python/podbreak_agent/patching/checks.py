"""Refuses edits that could be applied, but would then behave differently than after a restart."""

from __future__ import annotations

import _ast
import os

from .. import process, source
from ..values import contents
from .refusal import Refusal
from .syntax import DEFINITIONS, IMPORTS, executed, last_name, names_bound
from .usage import functions_naming, uses_in

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from ..library import Application
    from .edit import Edit
    from .usage import Usage, Uses
    from .version import Key

IMMUTABLE = {
    "builtins": {"NoneType", "bool", "int", "float", "complex", "str", "bytes", "range"},
    "datetime": {"date", "datetime", "time", "timedelta", "timezone"},
    "decimal": {"Decimal"},
    "re": {"Pattern"},
}
# Frameworks look for these when they add a view's routes.
HANDLERS = {
    "get",
    "post",
    "put",
    "patch",
    "delete",
    "list",
    "create",
    "retrieve",
    "update",
    "partial_update",
    "destroy",
}
# Python treats these in its own way as it makes a class.
BUILT_INTO_CLASS = {"__new__", "__init_subclass__", "__class_getitem__", "__eq__", "__post_init__", "__set_name__"}


class Checks:
    """Each method raises a Refusal, or passes."""

    def __init__(self, edit: Edit, module: str, usage: Usage, texts: dict[str, str]) -> None:
        self._edit, self._module, self._usage, self._texts = edit, module, usage, texts
        self.notes: list[str] = []

    def changed_function(self, key: Key) -> None:
        name, node = key[0], self._edit.new.nodes[key]
        if key in self._edit.with_new_signature and key not in self._edit.new.inner and self._is_registered(name, node):
            raise Refusal(node.lineno, f"The signature of {name} changed, and whatever registered it has the old one.")
        if "." in name or not self._ran_at_import(name):
            return
        if not self._uses(name).is_in_function:
            raise Refusal(node.lineno, f"{name} is called only at import, so its new code would never run.")
        self.notes.append(f"{name} also ran at import. What it made then stays as it is.")

    def new_method(self, holder: type, node: Any) -> None:
        if node.name in HANDLERS and contents.class_attribute(holder, "as_view"):
            raise Refusal(node.lineno, f"A new {node.name} would add a route, and the routes were made at import.")
        if node.name in BUILT_INTO_CLASS:
            raise Refusal(node.lineno, f"A new {node.name} takes effect only when its class is created.")

    def new_name(self, name: str, node: Any) -> None:
        is_settings = self._module == os.environ.get("DJANGO_SETTINGS_MODULE") or "settings" in self._module.split(".")
        if name.isupper() and is_settings and "DJANGO_SETTINGS_MODULE" in os.environ:
            raise Refusal(node.lineno, f"Django copied its settings at start-up, so it would not see {name}.")

    def new_value(self, name: str, old: object, node: Any) -> None:
        """Checks a new value for a top-level name that the module already has."""
        self.new_name(name, node)
        tree = self._edit.new.tree
        is_global = any(isinstance(each, _ast.Global) and name in each.names for each in source.walk(tree))
        is_bound_twice = sum(name in names_bound(each) for each in executed(tree.body)) > 1
        is_value = not isinstance(node, (*IMPORTS, *DEFINITIONS))
        if is_global or is_bound_twice or (is_value and not _is_immutable(old)):
            raise Refusal(node.lineno, f"{name} is module state, which the service may have changed or shared.")
        uses = self._uses(name)
        if uses.is_imported:
            raise Refusal(node.lineno, f"Another module copied {name} as it imported it, and would keep the old value.")
        if uses.is_read_at_import or any(map(self._ran_at_import, functions_naming(name, self._edit.new))):
            raise Refusal(
                node.lineno, f"{name} was used at import, and what was made from it would keep the old value."
            )
        if not uses.is_in_function:
            raise Refusal(node.lineno, f"No function reads {name}, so it can only have been used at start-up.")

    def _is_registered(self, name: str, node: Any) -> bool:
        if any(last_name(each) not in ("staticmethod", "classmethod") for each in node.decorator_list):
            return True
        if "." not in name:
            return self._uses(name).is_passed
        if node.name in ("__init__", "__call__") and self._uses(name.partition(".")[0]).is_read_at_import:
            return True
        return uses_in(
            self._edit.new.tree, lambda each: isinstance(each, _ast.Attribute) and each.attr == node.name
        ).is_passed

    def _uses(self, name: str) -> Uses:
        return self._usage.of(name, self._module, self._edit.new, self._texts)

    def _ran_at_import(self, function: str) -> bool:
        return self._usage.ran_at_import(function, self._module, self._edit.new, self._texts)


def require_not_copied(name: str, value: object, node: Any, namespace: object, application: Application) -> None:
    """Refuses to rebind a name that an earlier patch added, if another module has imported its value."""
    for file, other in process.loaded_modules().items():
        if other is not namespace and name in other and other[name] is value and application.owns(file):
            raise Refusal(node.lineno, f"Another module has copied the earlier {name}. Revert, and patch again.")


def _is_immutable(value: Any) -> bool:
    cls = type(value)
    if cls is tuple or cls is frozenset:
        return all(map(_is_immutable, value))
    return contents.class_name(cls) in IMMUTABLE.get(contents.class_module(cls), ())
