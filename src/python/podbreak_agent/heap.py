"""Finds objects by following references, within bounds.

`gc.get_objects` and `gc.get_referrers` hold the GIL while they go over the whole heap: a second for each gigabyte.
"""

from __future__ import annotations

import gc
import sys
from collections import deque
from itertools import islice
from types import FrameType, FunctionType, ModuleType

from . import frame_locals, process
from .paths import real_path

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable, Iterator
    from typing import Any

NEAR_OBJECTS = 5000
FAR_OBJECTS = 150_000
CONTAINERS: tuple[Any, ...] = (dict, list, tuple, set, frozenset, deque)


def reachable(
    roots: Iterable[object], limit: int, more: Callable[[Any], Iterable[object]] = lambda _: ()
) -> Iterator[Any]:
    """At most `limit` objects, nearest first. It does not look into modules or large containers.

    `more` gives references of an object that the collector does not list.
    """
    pending = deque(roots)
    seen = set(map(id, pending))
    while pending:
        found = pending.popleft()
        yield found
        if len(seen) < limit and _size(found) <= limit // 5:
            fresh = (each for each in (*_referents(found), *more(found)) if id(each) not in seen)
            for each in islice(fresh, limit - len(seen)):
                seen.add(id(each))
                pending.append(each)


def module_namespaces() -> list[object]:
    return [*process.loaded_modules().values()]


def functions_of(file: str, far: bool = False) -> list[FunctionType]:
    """The functions of a file that are reachable from its module, or with `far` from any module."""
    name = file.rpartition("/")[2]
    own = [space for path, space in process.loaded_modules().items() if path.endswith(name) and real_path(path) == file]
    found = reachable([*own, *module_namespaces()], FAR_OBJECTS) if far and own else reachable(own, NEAR_OBJECTS)
    spaces = set(map(id, own))
    return [
        each
        for each in found
        if type(each) is FunctionType
        and id(each.__globals__) in spaces
        and real_path(each.__code__.co_filename) == file
    ]


def _referents(parent: Any) -> Iterable[object]:
    kind = type(parent)
    if kind is FrameType:
        children = [parent.f_back, *frame_locals.variables(parent).values()]
    elif kind is FunctionType:
        hidden = id(parent.__globals__), id(getattr(parent, "__builtins__", None))
        children = [each for each in gc.get_referents(parent) if id(each) not in hidden]
    else:
        children = gc.get_referents(parent)
    return [
        each
        for each in children
        if (gc.is_tracked(each) or type(each) is FrameType)
        and each is not sys.modules
        and not issubclass(type(each), ModuleType)
    ]


def _size(value: object) -> int:
    kind = type(value)
    for base in CONTAINERS:
        if issubclass(kind, base):
            return int(base.__len__(value))
    return 0
