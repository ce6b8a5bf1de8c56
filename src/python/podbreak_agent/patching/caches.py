"""Finds the caches that would hide a change: those of functions that lead to a changed one, or read a changed name."""

from __future__ import annotations

from functools import lru_cache
from types import FunctionType, ModuleType

from .. import decorators, lines, process
from ..values import contents

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from typing import Any

    from ..library import Application

MAX_CALLEES = 500
LRU_CACHE: Any = type(lru_cache(len))
CACHE_WORDS = ("cache", "memo")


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
    """The caches at the top level of the application's modules, and in their classes."""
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
            if _mentions_cache("/".join(origin.split("/")[-2:])) or _has_cache_in_closure(wrapper):
                yield Cache(f"{namespace.get('__name__')}.{name}", wrapper, function, siblings)


def _has_cache_in_closure(wrapper: Any) -> bool:
    """Recognises a caching decorator of the application's own by the names of its closure's variables."""
    return type(wrapper) is FunctionType and any(map(_mentions_cache, wrapper.__code__.co_freevars))


def _layers(value: Any) -> list[Any]:
    return decorators.layers(value, lambda cls: _mentions_cache(contents.class_name(cls)))


def _mentions_cache(name: str) -> bool:
    return any(word in name.lower() for word in CACHE_WORDS)
