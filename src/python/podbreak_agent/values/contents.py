"""What a value holds, read from its storage, so that no property, `__getattr__` or `__iter__` of the user's runs."""

from __future__ import annotations

from collections import OrderedDict, deque
from itertools import islice
from types import GetSetDescriptorType, MappingProxyType, MemberDescriptorType

from ..guard.ownership import pass_on

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Iterator, Mapping
    from typing import Any

SEQUENCES: tuple[Any, ...] = (list, tuple, set, frozenset, deque)
TEXTS: tuple[Any, ...] = (str, bytes, bytearray)
MAX_REORDERED = 1000
_TYPE = vars(type)


def class_name(cls: type) -> str:
    return str(_TYPE["__name__"].__get__(cls))


def class_namespace(cls: type) -> MappingProxyType[str, Any]:
    namespace: MappingProxyType[str, Any] = _TYPE["__dict__"].__get__(cls)
    return namespace


def class_module(cls: type) -> str:
    try:
        module = _TYPE["__module__"].__get__(cls)
    except AttributeError:
        pass_on()
        return ""
    return module if type(module) is str else ""


def ancestry(cls: type) -> tuple[type, ...]:
    classes: tuple[type, ...] = _TYPE["__mro__"].__get__(cls)
    return classes


def base_of(value: object, bases: Iterable[Any]) -> Any:
    """The first of `bases` that the value's class derives from."""
    for base in bases:
        if issubclass(type(value), base):
            return base
    return None


def text_of(value: Any, length: int) -> str | None:
    """The start of a string, or of bytes read as Latin-1."""
    cls = type(value)
    if cls is str:
        return value[:length]  # type: ignore[no-any-return]
    if not issubclass(cls, TEXTS):
        return None
    start = base_of(value, TEXTS).__getitem__(value, slice(length))
    return start if isinstance(start, str) else str(start, "latin-1")


def fields_of_tuple(value: Any) -> tuple[str, ...]:
    """The field names of a named tuple."""
    for cls in ancestry(type(value)) if issubclass(type(value), tuple) else ():
        names = class_namespace(cls).get("_fields")
        if type(names) is tuple and len(names) == tuple.__len__(value) and all(type(name) is str for name in names):
            return names
    return ()


def items(mapping: Any, start: int) -> Iterator[tuple[object, object]]:
    """A dictionary's items. Following an OrderedDict's order hashes its keys, so that is done only for str and int."""
    is_ordered = type(mapping) is OrderedDict and len(mapping) <= MAX_REORDERED
    if is_ordered and all(type(key) is str or type(key) is int for key in dict.keys(mapping)):
        return islice(OrderedDict.items(mapping), start, None)
    return islice(dict.items(mapping), start, None)


def elements(sequence: object, base: Any, start: int) -> Iterator[object]:
    return islice(base.__iter__(sequence), start, None)


def fields(value: Any, start: int) -> Iterator[tuple[str, object]]:
    """A named tuple's fields, or any other object's attributes."""
    names = fields_of_tuple(value)
    return islice(zip(names, tuple.__iter__(value)) if names else attributes(value), start, None)


def attributes(value: object) -> Iterator[tuple[str, object]]:
    """The instance dictionary and the slots."""
    seen_dictionary = False
    for cls in ancestry(type(value)):
        namespace = class_namespace(cls)
        storage = namespace.get("__dict__")
        if not seen_dictionary and (type(storage) is GetSetDescriptorType or type(storage) is MemberDescriptorType):
            seen_dictionary = True
            yield from _named(_read(storage, value))
        if "__slots__" in namespace:
            for name, slot in list(namespace.items()):
                if type(slot) is MemberDescriptorType and (stored := _read(slot, value)) is not _UNSET:
                    yield name, stored


_UNSET = object()


def _read(descriptor: Any, value: object) -> object:
    try:
        return descriptor.__get__(value)
    except Exception:
        pass_on()
        return _UNSET


def _named(dictionary: Any) -> Iterator[tuple[str, object]]:
    if type(dictionary) is MappingProxyType or issubclass(type(dictionary), dict):
        stored: Mapping[object, object] = dictionary
        pairs = dict.items(stored) if isinstance(stored, dict) else stored.items()
        for name, item in pairs:
            if type(name) is str and not (name[:1] in "_@" and is_special(name)):
                yield name, item


def is_special(name: str) -> bool:
    """Python's own names, and the temporaries of pytest's rewritten asserts."""
    return (name.startswith("__") and name.endswith("__")) or name.startswith("@")
