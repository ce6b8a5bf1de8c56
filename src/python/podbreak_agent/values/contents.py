"""What a value holds, read from its storage, so that no property, `__getattr__` or `__iter__` of the user's runs."""

from __future__ import annotations

from collections import deque
from collections.abc import Iterable, Iterator, Mapping
from types import GetSetDescriptorType, MappingProxyType, MemberDescriptorType
from typing import Any

SEQUENCES: tuple[Any, ...] = (list, tuple, set, frozenset, deque)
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
        return ""
    return module if type(module) is str else ""


def ancestry(cls: type) -> tuple[type, ...]:
    classes: tuple[type, ...] = _TYPE["__mro__"].__get__(cls)
    return classes


def base_of(value: object, bases: Iterable[Any]) -> Any:
    """The first of `bases` that the value's class derives from."""
    return next((base for base in bases if issubclass(type(value), base)), None)


def fields_of_tuple(value: object) -> tuple[str, ...]:
    """The field names of a named tuple."""
    for cls in ancestry(type(value)):
        fields = class_namespace(cls).get("_fields")
        if type(fields) is tuple and issubclass(type(value), tuple):
            return fields
    return ()


def attributes(value: object) -> Iterator[tuple[str, object]]:
    """The instance dictionary and the slots."""
    seen_dictionary = False
    for cls in ancestry(type(value)):
        namespace = class_namespace(cls)
        storage = namespace.get("__dict__")
        if not seen_dictionary and type(storage) in (GetSetDescriptorType, MemberDescriptorType):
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
        return _UNSET


def _named(dictionary: Any) -> Iterator[tuple[str, object]]:
    if type(dictionary) is MappingProxyType or issubclass(type(dictionary), dict):
        stored: Mapping[object, object] = dictionary
        pairs = dict.items(stored) if isinstance(stored, dict) else stored.items()
        yield from ((name, item) for name, item in pairs if type(name) is str and not is_special(name))


def is_special(name: str) -> bool:
    return name.startswith("__") and name.endswith("__")
