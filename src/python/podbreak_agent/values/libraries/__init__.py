"""Renderers for the objects of well-known libraries.

Each module has `RENDERERS`, by the name of a class of its packages, and may have `MESSAGES` for exceptions. A renderer
reads what an object stores, or calls an accessor of the library that has no side effect. It never calls a method
through the object, since a subclass may have replaced it. It runs in a copy of the context, since even the text of a
Decimal sets a context variable.
"""

from __future__ import annotations

import sys
from _contextvars import copy_context

from ...guard.ownership import pass_on
from .. import contents
from ..by_class import by_class
from ..view import Alias, Text, View, package_of

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

# The module here that knows each package. To add a library, write its module and add a line.
MODULES = {
    **dict.fromkeys(["builtins", "datetime", "decimal", "functools", "re"], "standard"),
    "celery": "celery",
    "django": "django",
    "fastapi": "pydantic",
    "httpx": "httpx",
    "jax": "tensors",
    "jaxlib": "tensors",
    "numpy": "numpy",
    "pandas": "pandas",
    "polars": "polars",
    "pydantic": "pydantic",
    "pydantic_core": "pydantic",
    "requests": "requests",
    "rest_framework": "rest_framework",
    "sqlalchemy": "sqlalchemy",
    "starlette": "starlette",
    "tensorflow": "tensors",
    "torch": "tensors",
    "werkzeug": "werkzeug",
}
MAX_ALIASES = 4

_loaded: dict[str, Any] = {}


def preload() -> None:
    """Loads the renderers that the service can need now, so that its own threads do not have to."""
    for package in MODULES:
        if package in sys.modules:
            _module_for(package)


def resolve(value: object) -> tuple[object, View | Text | None]:
    """The object behind any proxies, and how to show it. None means by what it stores."""
    for _ in range(MAX_ALIASES):
        if type(value) is View or type(value) is Text:
            return value, value
        shown = None if type(value) is tuple else _rendered(value)
        if type(shown) is not Alias:
            return value, shown
        value = shown.target
    return value, None


def message_maker(error: BaseException) -> Callable[..., str | None] | None:
    return _find(type(error), "MESSAGES")


def _rendered(value: object) -> Any:
    try:
        renderer = _renderer_of(type(value))
        return renderer and copy_context().run(renderer, value)
    except Exception:  # a version that is not known, or an object that is half built
        pass_on()
        return None


@by_class
def _renderer_of(cls: type) -> Callable[..., Any] | None:
    return _find(cls, "RENDERERS")


def _find(own: type, table: str) -> Callable[..., Any] | None:
    """The entry of the nearest class that has one."""
    for cls in contents.ancestry(own)[:-1]:
        package = contents.class_module(cls).partition(".")[0]
        if package in MODULES:
            entry = getattr(_module_for(package), table, {}).get(contents.class_name(cls))
            if entry and package_of(cls):
                return entry  # type: ignore[no-any-return]
        elif table == "RENDERERS" and "_sa_class_manager" in contents.class_namespace(cls):
            return _module_for("sqlalchemy").mapped_object  # type: ignore[no-any-return]  # it needs no base class
    return None


def _module_for(package: str) -> Any:
    name = MODULES[package]
    if name not in _loaded:
        _loaded[name] = __import__(name, globals(), None, ("RENDERERS",), 1)
    return _loaded[name]
