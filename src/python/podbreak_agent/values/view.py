"""What a renderer in `libraries/` says of an object, and the few tools that renderers share."""

from __future__ import annotations

import sys
from types import ModuleType

from ..library import is_library
from . import contents
from .by_class import by_class

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Collection, Sequence
    from typing import Any, Union

    Field = tuple[str, object]  # a field with an empty name is shown without one
    # A renderer returns None, or raises, for an object that it does not understand.
    Renderers = dict[str, Callable[[Any], Union["View", "Text", "Alias", None]]]

HEAP_TYPE = 1 << 9


class View:
    """Shown as `name(heading, field=value, ...)`. `details` are listed too when it is expanded.

    A field is masked by its name, as an attribute is, or because `secrets` has that name.
    """

    __slots__ = ("details", "fields", "heading", "name", "secrets")

    def __init__(
        self,
        name: str,
        heading: str = "",
        fields: Sequence[Field] = (),
        details: Callable[[], Sequence[Field]] = tuple,
        secrets: Collection[str] = (),
    ) -> None:
        self.name, self.heading, self.fields, self.details, self.secrets = name, heading, fields, details, secrets


class Text:
    """Shown as it is. One that `is_data` is masked inside a secret; a remark is not."""

    __slots__ = ("is_data", "text")

    def __init__(self, text: str, is_data: bool = True) -> None:
        self.text, self.is_data = text, is_data


class Alias:
    """Stands for another object, as a proxy does."""

    __slots__ = ("target",)

    def __init__(self, target: object) -> None:
        self.target = target


NOT_LOADED = Text("<not loaded>", is_data=False)
NOT_READ = Text("<not read>", is_data=False)
MORE = Text("...", is_data=False)


def name_of(value: object) -> str:
    return contents.class_name(type(value))


def stored(value: object) -> dict[str, Any]:
    """The object's attributes, as they are in its dictionary and slots."""
    return {name: item for name, item in contents.storage(value) if type(name) is str}


def present(attributes: dict[str, Any], *names: str) -> list[Field]:
    """Those of the attributes that are set and not None, without a leading underscore."""
    return [(name.lstrip("_"), attributes[name]) for name in names if attributes.get(name) is not None]


def public(attributes: dict[str, Any], besides: Collection[str] = ()) -> list[Field]:
    return [(name, item) for name, item in attributes.items() if name[:1] != "_" and name not in besides]


def counted(count: int, noun: str) -> str:
    return f"{count} {noun}" if count == 1 else f"{count} {noun}s"


def first(items: list[Any], total: int) -> list[Any]:
    """The items, with a mark if they are only the first of `total`."""
    return [*items, MORE] if total > len(items) else items


def base_named(value: object, package: str, name: str) -> Any:
    """The package's class of that name, if the value is an instance of it. `isinstance` would ask a proxy."""
    index = _ancestors_by_name(type(value)).get((package, name))
    return None if index is None else contents.ancestry(type(value))[index]


@by_class
def _ancestors_by_name(own: type) -> dict[tuple[str, str], int]:
    numbered = reversed(list(enumerate(contents.ancestry(own))))
    return {(package_of(cls), contents.class_name(cls)): index for index, cls in numbered}


def package_of(cls: type) -> str:
    """The top-level package that a class is from. Any class can set `__module__`, so the module must hold it too."""
    name = contents.class_module(cls)
    is_real = not contents.class_flags(cls) & HEAP_TYPE or _namespace(name).get(contents.class_name(cls)) is cls
    return name.partition(".")[0] if is_real else ""


def file_of(cls: type) -> str | None:
    """The file of the class's module. It is empty for a module that is built in, and None if that is unknown."""
    name = contents.class_module(cls)
    file = _namespace(name).get("__file__")
    return file if type(file) is str else "" if name in sys.builtin_module_names else None


def is_library_class(cls: type) -> bool:
    file = file_of(cls)
    return file is not None and (not file or is_library(file))


def is_library_module(name: str) -> bool:
    """False unless it is loaded."""
    file = _namespace(name).get("__file__")
    return type(file) is str and is_library(file)


def _namespace(module_name: str) -> dict[str, Any]:
    module = sys.modules.get(module_name)
    return contents.module_namespace(module) if issubclass(type(module), ModuleType) else {}
