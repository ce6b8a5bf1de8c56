"""Tells that a value has changed in place, from the ids of its nearest parts. That is much quicker than rendering."""

from __future__ import annotations

import sys
from collections import deque
from gc import get_referents, is_tracked
from itertools import chain, compress, count, islice
from operator import not_
from types import CodeType, FrameType

from ..guard.ownership import pass_on
from ..values import contents
from ..values.leaves import NOT_DATA

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable
    from typing import Any

    # Of one container or object: the marks to compare; its leaves, which are held so that
    # their ids are not used again; and which of its parts hold more.
    Layer = tuple[list[int], list[object], list[int]]

HOLDERS = 6  # how many containers and objects of a value are compared
PARTS = 48
SIZE_MARK, FIRST_PART_MARK = 2, 3  # a layer's marks are the holder's id, its class's, its size, and its parts' ids
CONTAINERS = (list, dict, set, tuple, frozenset, deque)
OPAQUE = (*NOT_DATA, FrameType, CodeType)
LEAVES = {"_decimal": ("Decimal",), "_datetime": ("date", "datetime", "time", "timedelta")}


def leaf_classes() -> set[int]:
    """The ids of the classes whose objects never change, and have no finalizer that holding one would delay."""
    loaded = (getattr(sys.modules.get(module), name, str) for module, names in LEAVES.items() for name in names)
    return set(map(id, (str, int, float, bytes, bool, type(None), *loaded)))


def fingerprint(value: Any, leaves: set[int], earlier: Iterable[Layer] = ()) -> list[Layer]:
    """A layer for the value, and for each holder near it. One that has not changed is taken from `earlier`."""
    layers, holders, known = [], [value], iter(earlier)
    for holder in holders:
        cls = type(holder)
        if cls is dict or cls is list:
            size = len(holder)
            parts = _ends(holder, cls) if size > PARTS else get_referents(holder)
            if cls is dict and len(parts) == size:  # the collector leaves out keys if all are plain texts
                parts += holder
        elif issubclass(cls, CONTAINERS):
            base = contents.base_of(holder, CONTAINERS)
            size = base.__len__(holder)
            parts = _ends(holder, base) if size > PARTS else get_referents(holder)[: 2 * PARTS]
        else:
            size, parts = 0, [] if issubclass(cls, OPAQUE) else get_referents(holder)[: 2 * PARTS]
        marks = [id(holder), id(cls), size, *map(id, parts)]
        layer = next(known, None)
        if layer is None or layer[0] != marks:
            are_leaves = [*map(leaves.__contains__, map(id, map(type, parts)))]
            layer = marks, [*compress(parts, are_leaves)], []
            for index in compress(count(), map(not_, are_leaves)):
                part = parts[index]
                if part is not cls and (is_tracked(part) or type(part) is dict):
                    layer[2].append(index)
                    if len(layer[2]) == HOLDERS - 1:
                        break
        layers.append(layer)
        if layer[2]:
            holders += map(parts.__getitem__, layer[2][: HOLDERS - len(holders)])
    return layers


def is_whole(layers: list[Layer]) -> bool:
    """Whether the fingerprint covers all of its value. A value with no parts may hide its data, as an array does."""
    has_parts = len(layers[0][0]) > FIRST_PART_MARK
    return has_parts and len(layers) < HOLDERS and all(marks[SIZE_MARK] <= PARTS for marks, _, _ in layers)


def _ends(container: Any, base: Any) -> list[object]:
    """The first and last items of one that is too large to go through."""
    try:
        if base is dict:
            items = dict.values(container)
            return [*islice(items, PARTS // 2), *islice(reversed(items), PARTS // 2)]
        last = islice(base.__reversed__(container), PARTS // 2) if base is list or base is deque else ()
        return list(chain(islice(base.__iter__(container), PARTS // 2), last))
    except RuntimeError:  # another thread changed it under us
        pass_on()
        return []
