"""Describes a container that has grown: the path that holds it, and about how large its newest items are."""

from __future__ import annotations

import gc
import sys
from collections import deque
from itertools import chain, islice
from types import CellType, FunctionType, MethodType

from ..values import contents
from ..values.leaves import NOT_DATA
from ..values.parts import is_plain_key
from ..values.view import base_named, stored
from .walk import END_ITEMS, LENGTHS, MAX_ITEMS, MAX_NAMESPACE_ITEMS, ends_of, kind_of, parts_of

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

MAX_MEASURED = 200  # objects of one item
_SIZED_BY_BASE = (str, bytes, bytearray, int, dict, list, tuple, set, frozenset, deque, object)


def follow(namespace: dict[str, Any], trail: list[int]) -> list[Any] | None:
    """The objects at those addresses. None if one no longer holds the next."""
    nodes: list[Any] = [namespace]
    for address in trail[1:]:
        found = [part for part in parts_of(nodes[-1], MAX_NAMESPACE_ITEMS) if id(part) == address]
        if not found or kind_of(type(found[0])) is None:
            return None
        nodes.append(found[0])
    return nodes


def path_of(nodes: list[Any]) -> str:
    """Such as `shop.cache.seen`, `shop.Cart.carts['eu']` or `shop.add(seen=)`, which is a default argument."""
    path, has_attributes = contents.text_of(nodes[0].get("__name__"), 200) or "?", True
    steps = iter(range(len(nodes) - 1))
    for index in steps:
        parent, child = nodes[index : index + 2]
        if type(parent) is FunctionType and (inside := _inside_function(parent, nodes[index + 1 : index + 4])):
            path, has_attributes = path + inside[0], False
            deque(islice(steps, inside[1]), 0)
        elif _holds_attributes(parent, child):
            has_attributes = True
        else:
            path, has_attributes = path + _step(parent, child, has_attributes), False
    return path


def _inside_function(function: Any, below: list[Any]) -> tuple[str, int] | None:
    """The path's text for a closure's variable or a default, and how many further nodes that text covers."""
    code, (holder, *rest) = function.__code__, below
    if holder is function.__closure__ and len(rest) > 1:
        return next(
            ((f".<closure {name}>", 2) for name, cell in zip(code.co_freevars, holder) if cell is rest[0]), None
        )
    if holder is function.__defaults__ and rest:
        pairs: Any = zip(reversed(code.co_varnames[: code.co_argcount]), reversed(holder))
    else:
        pairs = holder.items() if holder is function.__kwdefaults__ and rest else ()
    return next(((f"({name}=)", 1) for name, value in pairs if value is rest[0]), None)


def _holds_attributes(parent: object, child: Any) -> bool:
    if type(child) is not dict or kind_of(type(parent)) is not object:
        return False
    if issubclass(type(parent), type):
        return "__module__" in child
    return type(parent) is not CellType and not any(value is child for _, value in contents.storage(parent))


def _step(parent: Any, child: object, has_attributes: bool) -> str:
    kind = kind_of(type(parent))
    if child is type(parent):
        return ".__class__"
    if kind is dict:
        pairs = chain(islice(dict.items(parent), MAX_NAMESPACE_ITEMS), islice(reversed(dict.items(parent)), END_ITEMS))
        keys = [key for key, value in list(pairs) if value is child]
        if keys and type(keys[0]) is str and has_attributes:
            return f".{keys[0]}"
        if keys:  # a key may be a user's token
            return f"[{keys[0]!r}]" if type(keys[0]) is str and is_plain_key(keys[0]) else "[...]"
    elif kind is list or kind is tuple or kind is deque:
        items = list(islice(kind.__iter__(parent), MAX_ITEMS))
        return next((f"[{index}]" for index, each in enumerate(items) if each is child), "[...]")
    elif type(parent) is MethodType:
        return ".__self__" if child is parent.__self__ else ""
    names = [name for name, value in list(contents.attributes(parent)) if value is child]
    return f".{names[0]}" if names else f".<{contents.class_name(type(child))}>"


def limit_of(nodes: list[Any]) -> int | None:
    """The most items that the last node can hold, if it is bounded or is the storage of a bounded cache."""
    node, kind = nodes[-1], kind_of(type(nodes[-1]))
    for cache in (stored(each) for each in nodes[-3:-1] if base_named(each, "cachetools", "Cache")):
        is_storage = any(part is node for name, part in cache.items() if "Cache__" in name)
        if is_storage and type(cache.get("_Cache__maxsize")) is int and "getsizeof" not in cache:
            return int(cache["_Cache__maxsize"])
    if kind is deque:
        return vars(deque)["maxlen"].__get__(node)  # type: ignore[no-any-return]
    return kind.cache_info(node).maxsize if hasattr(kind, "cache_info") else None


def item_bytes(node: Any) -> int | None:
    """The average size of a container's newest items. It counts only the parts that nothing else refers to."""
    kind = kind_of(type(node))
    if kind is bytearray:
        return 1
    sizes = [_own_bytes(each) for each in ends_of(node, kind)[-END_ITEMS:]]
    return sum(sizes) // len(sizes) if sizes else None


def _own_bytes(root: object) -> int:
    total, pending = 0, [root]
    for node in islice(pending, MAX_MEASURED):
        kind = kind_of(type(node))
        total += contents.base_of(node, _SIZED_BY_BASE).__sizeof__(node) if not issubclass(type(node), NOT_DATA) else 0
        if kind is object or (kind and LENGTHS[kind](node) <= MAX_ITEMS):
            pending += _unshared(gc.get_referents(node))
    return total


def _unshared(parts: list[object]) -> list[object]:
    parts.append([])  # gives the reference count of an object that only this list holds
    *counts, alone = map(sys.getrefcount, parts)
    return [part for part, count in zip(parts, counts) if count <= alone + 1]
