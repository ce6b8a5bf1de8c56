"""What a value holds, read from its storage, so that no property, `__getattr__` or `__iter__` of the user's runs."""

from __future__ import annotations

from collections import OrderedDict, deque
from itertools import chain, islice
from types import GetSetDescriptorType, MappingProxyType, MemberDescriptorType, ModuleType

from ..guard.ownership import pass_on
from .by_class import by_class

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable, Iterator
    from typing import Any

SEQUENCES: tuple[Any, ...] = (list, tuple, set, frozenset, deque)
TEXTS: tuple[Any, ...] = (str, bytes, bytearray)
MAX_REORDERED = 1000
_TYPE = vars(type)

# These ask `type` itself, since a metaclass could answer with code of its own.
class_namespace: Callable[[type], MappingProxyType[str, Any]] = _TYPE["__dict__"].__get__
class_flags: Callable[[type], int] = _TYPE["__flags__"].__get__
ancestry: Callable[[type], tuple[type, ...]] = _TYPE["__mro__"].__get__
_name: Callable[[type], str] = _TYPE["__name__"].__get__


def class_name(cls: type) -> str:
    return str(_name(cls))


def class_module(cls: type) -> str:
    try:
        module = _TYPE["__module__"].__get__(cls)
    except AttributeError:
        pass_on()
        return ""
    return module if type(module) is str else ""


def class_attribute(cls: type, name: str) -> Any:
    """What the class or its nearest ancestor stores under the name, or None. A descriptor is not called."""
    for namespace in map(class_namespace, ancestry(cls)):
        if name in namespace:
            return namespace[name]
    return None


def defining_class(value: object, method: str) -> type:
    """The class from which the value has one of `object`'s methods, such as `__repr__`."""
    return next(cls for cls in ancestry(type(value)) if method in class_namespace(cls))


def module_namespace(module: Any) -> dict[str, Any]:
    """A lazy module is not made to load."""
    return ModuleType.__getattribute__(module, "__dict__")  # type: ignore[no-any-return]


def exception_field(error: BaseException, name: str) -> Any:
    """One of the fields that every exception has, such as `args` or `__cause__`."""
    return vars(BaseException)[name].__get__(error)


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
    """A named tuple's fields, or any other object's attributes with the public ones first."""
    names = fields_of_tuple(value)
    return islice(zip(names, tuple.__iter__(value)) if names else _public_first(value), start, None)


def _public_first(value: object) -> Iterator[tuple[str, object]]:
    private: list[tuple[str, object]] = []
    for pair in storage(value):
        if type(name := pair[0]) is not str:
            continue
        if name[:1] not in "_@":
            yield pair
        elif is_special(name):
            continue
        elif len(private) < MAX_REORDERED:
            private.append(pair)
        else:
            yield pair
    yield from private


def attributes(value: object) -> Iterator[tuple[str, object]]:
    """The instance dictionary and the slots, without Python's own names."""
    return (pair for pair in storage(value) if type(pair[0]) is str and not is_special(pair[0]))


def storage(value: object) -> Iterable[tuple[Any, object]]:
    """The instance dictionary and the slots, whatever their keys are."""
    classes, (with_dictionary, with_slots) = ancestry(type(value)), _places_of_storage(type(value))
    pairs: Iterable[tuple[Any, object]] = ()
    if with_dictionary is not None and _is_storage(holder := class_namespace(classes[with_dictionary]).get("__dict__")):
        pairs = _pairs(_read(holder, value))
    if not with_slots:
        return pairs
    members = [pair for index in with_slots for pair in list(class_namespace(classes[index]).items())]
    slots = [(name, _read(member, value)) for name, member in members if type(member) is MemberDescriptorType]
    return chain(pairs, [pair for pair in slots if pair[1] is not _UNSET])


@by_class
def _places_of_storage(cls: type) -> tuple[int | None, list[int]]:
    """Which of its ancestry gives it a dictionary, and which give it slots."""
    namespaces = list(enumerate(map(class_namespace, ancestry(cls))))
    with_dictionary = (index for index, each in namespaces if _is_storage(each.get("__dict__")))
    return next(with_dictionary, None), [index for index, each in namespaces if "__slots__" in each]


def _is_storage(descriptor: object) -> bool:
    return type(descriptor) is GetSetDescriptorType or type(descriptor) is MemberDescriptorType


_UNSET = object()


def _read(descriptor: Any, value: object) -> object:
    try:
        return descriptor.__get__(value)
    except Exception:
        pass_on()
        return _UNSET


def _pairs(dictionary: Any) -> Iterable[tuple[Any, object]]:
    if issubclass(type(dictionary), dict):
        return dict.items(dictionary)
    return dictionary.items() if type(dictionary) is MappingProxyType else ()


def is_special(name: str) -> bool:
    """Python's own names, and the temporaries of pytest's rewritten asserts."""
    return (name.startswith("__") and name.endswith("__")) or name.startswith("@")
