"""Finds the caches that would hide a change: those of functions that lead to a changed one, or read a changed name."""

from __future__ import annotations

from functools import lru_cache
from types import FunctionType, ModuleType

from .. import lines, process
from ..values import contents
from ..values.view import stored

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from typing import Any

    from ..library import Application

MAX_WRAPPERS = 10
MAX_CALLEES = 500
LRU_CACHE: Any = type(lru_cache(len))
WORDS = ("cache", "memo")


class Cache:
    def __init__(self, name: str, wrapper: object, function: FunctionType, siblings: Any) -> None:
        self.name, self._wrapper, self._function, self._siblings = name, wrapper, function, siblings
        self.can_be_cleared = type(wrapper) is LRU_CACHE

    def clear(self) -> None:
        if self.can_be_cleared:
            LRU_CACHE.cache_clear(self._wrapper)

    def depends_on(self, affected: dict[int, set[str]], application: Application) -> bool:
        """`affected` has qualified names by the id of their module's namespace. A method is known by its last name."""
        methods = {name.rpartition(".")[2] for names in affected.values() for name in names if "." in name}
        pending = [self._function]
        for function in pending:
            names = {name for code in lines.nested(function.__code__) for name in code.co_names}
            modules = (each for each in map(function.__globals__.get, names) if type(each) is ModuleType)
            namespaces = [function.__globals__, *map(contents.module_namespace, modules)]
            is_changed = function.__qualname__ in affected.get(id(function.__globals__), ())
            if is_changed or names & methods or any(names & affected.get(id(each), set()) for each in namespaces):
                return True
            for value in (each.get(name) for each in (*namespaces, self._siblings) for name in names):
                callee = _layers(value)[-1]
                is_new = type(callee) is FunctionType and callee not in pending and len(pending) < MAX_CALLEES
                pending += [callee] if is_new and application.owns(callee.__code__.co_filename) else []
        return False


def of_application(application: Application) -> Iterator[Cache]:
    """Those at the top level of its modules and in their classes."""
    for file, namespace in process.loaded_modules().items():
        for name, value in list(namespace.items()) if application.owns(file) else ():
            if not issubclass(type(value), type):
                yield from _caches_in(name, value, namespace, {})
            elif contents.class_module(value) == namespace.get("__name__"):  # type: ignore[arg-type]
                members = contents.class_namespace(value)  # type: ignore[arg-type]
                for member, each in list(members.items()):
                    yield from _caches_in(f"{name}.{member}", each, namespace, members)


def _caches_in(name: str, value: object, namespace: dict[str, object], siblings: Any) -> Iterator[Cache]:
    *wrappers, function = _layers(value)
    if type(function) is FunctionType and function.__globals__ is namespace:
        for wrapper in wrappers:
            origin = (
                wrapper.__code__.co_filename if type(wrapper) is FunctionType else contents.class_name(type(wrapper))
            )
            if any(word in "/".join(origin.lower().split("/")[-2:]) for word in WORDS) or _is_named_so(wrapper):
                yield Cache(f"{namespace.get('__name__')}.{name}", wrapper, function, siblings)


def _is_named_so(wrapper: Any) -> bool:
    """A wrapper of the application's own, which has its store in its closure."""
    names = wrapper.__code__.co_freevars if type(wrapper) is FunctionType else ()
    return any(word in name.lower() for name in names for word in WORDS)


def _layers(value: Any) -> list[Any]:
    """The value, and what it wraps, down to the function that was written."""
    layers = [value]
    while len(layers) < MAX_WRAPPERS:
        cls, inner = type(layers[-1]), None
        if cls is classmethod or cls is staticmethod:
            inner = layers[-1].__func__
        elif cls is property:
            inner = layers[-1].fget
        elif cls is FunctionType or cls is LRU_CACHE:
            inner = vars(layers[-1]).get("__wrapped__")
        elif any(word in contents.class_name(cls).lower() for word in WORDS):
            held = stored(layers[-1])
            inner = next((held[each] for each in ("real_func", "func", "fget", "__wrapped__") if each in held), None)
        if inner is None:
            break
        layers.append(inner)
    return layers
