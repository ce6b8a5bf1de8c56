"""Finds the function objects of a loaded module. A decorator or a registry may hold the only reference to one."""

from __future__ import annotations

import gc
import sys
from types import FunctionType

from .. import heap
from ..paths import real_path
from ..values import contents

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable
    from typing import Any

SMALL_HEAP_BLOCKS = 1_000_000  # scanning this many holds the GIL for some tens of milliseconds
FROZEN_BY_PYTHON = 1000  # 3.12 freezes some hundreds of objects of its own


def near(namespace: dict[str, Any]) -> list[FunctionType]:
    """The module's functions that are a few references away from its namespace."""
    classes = [each for each in list(namespace.values()) if issubclass(type(each), type)]
    own = [each for each in classes if contents.class_module(each) == namespace.get("__name__")]
    members = [member for each in own for member in list(contents.class_namespace(each).values())]
    return _of(namespace, heap.reachable([namespace, *members], heap.NEAR_OBJECTS + len(members)))


def can_find_all() -> bool:
    return 0 < sys.getallocatedblocks() <= SMALL_HEAP_BLOCKS and gc.get_freeze_count() <= FROZEN_BY_PYTHON


def far(namespace: dict[str, Any]) -> list[FunctionType]:
    """All the module's functions if `can_find_all`. Otherwise those that a bounded search of all modules finds."""
    if can_find_all():
        return _of(namespace, gc.get_referrers(namespace))
    close = _of(namespace, heap.reachable([namespace], heap.FAR_OBJECTS // 3))
    return close + _of(namespace, heap.reachable(heap.module_namespaces(), heap.FAR_OBJECTS))


def _of(namespace: dict[str, Any], objects: Iterable[object]) -> list[FunctionType]:
    file = real_path(namespace["__file__"])
    return [
        each
        for each in objects
        if type(each) is FunctionType and each.__globals__ is namespace and real_path(each.__code__.co_filename) == file
    ]
