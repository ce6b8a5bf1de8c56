"""Goes over the objects that modules lead to, in short slices, and keeps only addresses and lengths.

It calls only the methods of built-in types, so none of the service's code runs. It refers to an object only until
it has visited it.
"""

from __future__ import annotations

import gc
import time
import types
from _functools import _lru_cache_wrapper  # type: ignore[import-not-found, unused-ignore]
from _queue import SimpleQueue
from _struct import calcsize
from collections import deque
from itertools import islice

from .. import native
from ..values import contents
from ..values.by_class import by_class

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable, Iterator
    from typing import Any

MAX_OBJECTS = 250_000
SLOTS = 400_009  # a prime
SLICE_S = 0.002
REST_S = 0.002
# Only the items at each end are followed in a container that is longer than these limits, or whose fan-out has reached
# the maximum. The fan-out is the product of its length and those of the containers around it. A namespace's is 0.
MAX_ITEMS = 100
MAX_NAMESPACE_ITEMS = 10_000
END_ITEMS = 8
MAX_FAN_OUT = 2000

LENGTHS: dict[Any, Callable[[Any], int]] = {
    **{base: base.__len__ for base in (dict, list, set, deque, tuple, frozenset, bytearray)},
    SimpleQueue: SimpleQueue.qsize,
    _lru_cache_wrapper: lambda cache: _lru_cache_wrapper.cache_info(cache).currsize,
}
# Frames, coroutines and generators hold the objects of requests that are under way.
NOT_FOLLOWED = (
    *(str, bytes, int, float, type(None), types.CodeType, types.ModuleType, types.BuiltinFunctionType),
    *(types.FrameType, types.CoroutineType, types.GeneratorType, types.AsyncGeneratorType, types.TracebackType),
    *(types.GetSetDescriptorType, types.MemberDescriptorType, types.MethodDescriptorType, types.WrapperDescriptorType),
)
NO_LENGTH = -1


class HostGone(Exception):
    """Ends a walk whose result nobody waits for."""


@by_class
def kind_of(cls: type) -> Any:
    """The key in `LENGTHS` that it derives from, `object` for any other class that is followed, or None."""
    if issubclass(cls, NOT_FOLLOWED):
        return None
    base = next((base for base in LENGTHS if issubclass(cls, base)), None)
    # Any other container that is written in C may have millions of items, and the collector lists them all at once.
    is_foreign = type(contents.class_attribute(cls, "__len__")) is types.WrapperDescriptorType
    return base or (None if is_foreign else object)


def ends_of(node: Any, kind: Any) -> list[object]:
    """A container's first items, and then its last."""
    try:
        if kind is dict:
            return [*islice(dict.values(node), END_ITEMS), *islice(reversed(dict.values(node)), END_ITEMS)]
        if kind is list or kind is deque:
            return [*islice(kind.__iter__(node), END_ITEMS), *islice(kind.__reversed__(node), END_ITEMS)]
        return list(islice(kind.__iter__(node), END_ITEMS)) if kind in (set, frozenset, tuple) else []
    except RuntimeError:  # another thread changed it under us
        return []


def parts_of(node: Any, most: int) -> list[object]:
    kind = kind_of(type(node))
    if kind is _lru_cache_wrapper or kind is SimpleQueue:  # each keeps a container inside, which would count twice
        return []
    if kind is not object and LENGTHS[kind](node) > most:
        return ends_of(node, kind)
    parts: list[object] = gc.get_referents(node)
    if type(node) is types.FunctionType:  # its module's namespace is visited as a root
        hidden = id(node.__globals__), id(getattr(node, "__builtins__", None))
        return [part for part in parts if id(part) not in hidden]
    return parts


class Walk:
    """Objects are numbered in the order in which they are found. One walk is run again and again, to save memory."""

    def __init__(self, is_on: Callable[[], bool]) -> None:
        self._is_on = is_on
        self._slots = _numbers("i", SLOTS)  # a hash table of numbers, by address: far smaller than a dictionary
        self.addresses, self._parents = _numbers("Q", MAX_OBJECTS), _numbers("i", MAX_OBJECTS)
        self.lengths, self._fan_outs = _numbers("i", MAX_OBJECTS), _numbers("H", MAX_OBJECTS)
        self.count, self.is_complete = 0, True

    def begin(self, skipped: Iterable[object]) -> None:
        self._slots[:], self.count, self.is_complete = _numbers("i", SLOTS), 0, True
        for each in skipped:
            self._add(each, -1, 1)

    def run(self, namespaces: list[dict[str, Any]], most: int) -> None:
        """Goes breadth first, so that each object is found by a shortest path, until `most` objects are known."""
        number = self.count
        pending: deque[Any] = deque(each for each in namespaces if self.count < most and self._add(each, -1, 0))
        for node in self.paced(_drained(pending)):
            kind, fan_out = kind_of(type(node)), self._fan_outs[number]
            length = self.lengths[number] = NO_LENGTH if kind is object else min(LENGTHS[kind](node), 2**31 - 1)
            is_namespace = fan_out == 0
            fan_out = 1 if is_namespace else min(fan_out * max(1, min(length, MAX_ITEMS)), MAX_FAN_OUT)
            inner = 0 if issubclass(type(node), type) else fan_out  # a class's dictionary is a namespace too
            limit = MAX_ITEMS if fan_out < MAX_FAN_OUT else 2 * END_ITEMS
            for part in parts_of(node, MAX_NAMESPACE_ITEMS if is_namespace else limit):
                if kind_of(type(part)) is None or (type(part) is tuple and not gc.is_tracked(part)):
                    continue
                if self.count >= most:
                    self.is_complete = False
                elif self._add(part, number, inner if type(part) is dict else fan_out):
                    pending.append(part)
            number += 1

    def number_of(self, address: int) -> int:
        """Negative if it was not found."""
        return int(self._slots[self._slot(address)])

    def trail(self, number: int) -> list[int]:
        """The addresses from a module's namespace to the object."""
        addresses = []
        while number >= 0:
            addresses.append(self.addresses[number])
            number = self._parents[number]
        return addresses[::-1]

    def paced(self, items: Iterable[Any]) -> Iterator[Any]:
        """Gives the GIL back for a while after each slice of work."""
        rest_at = time.monotonic() + SLICE_S
        for each in items:
            yield each
            if time.monotonic() > rest_at:
                native.sleep(REST_S)
                if not self._is_on():
                    raise HostGone
                rest_at = time.monotonic() + SLICE_S

    def _add(self, node: object, parent: int, fan_out: int) -> bool:
        slot, number = self._slot(id(node)), self.count
        if self._slots[slot] >= 0:
            return False
        self._slots[slot], self.count = number, number + 1
        self.addresses[number], self._parents[number], self._fan_outs[number] = id(node), parent, fan_out
        self.lengths[number] = NO_LENGTH
        return True

    def _slot(self, address: int) -> int:
        slots, slot = self._slots, (address >> 4) * 40_503 % SLOTS
        while slots[slot] >= 0 and self.addresses[slots[slot]] != address:
            slot = (slot + 1) % SLOTS
        return slot


def _drained(pending: deque[Any]) -> Iterator[Any]:
    while pending:
        yield pending.popleft()


def _numbers(code: str, count: int) -> Any:
    """An array of -1, or of the largest number. Loading `array` itself would import through the service's path."""
    return memoryview(bytearray(b"\xff") * (count * calcsize(code))).cast(code)  # type: ignore[call-overload]
