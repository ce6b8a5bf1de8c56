"""One value as text. The work is proportional to the text, whatever the size of the value."""

from __future__ import annotations

from collections.abc import Iterator
from enum import Enum
from types import BuiltinFunctionType, FunctionType, MethodType, ModuleType
from typing import Any

from . import contents

MAX_DEPTH = 3
MAX_INT_BITS = 4096
CUT = "..."
BRACKETS = {tuple: ("(", ")"), set: ("{", "}"), frozenset: ("{", "}")}

# Standard types whose repr is short and shows no other object.
LEAF_MODULES = {"datetime", "_pydatetime", "decimal", "fractions", "ipaddress", "pathlib", "uuid", "zoneinfo"}
LEAF_TYPES = (type(None), bool, float, complex, range, type(...), type(NotImplemented))


def type_name(value: object) -> str:
    return contents.class_name(type(value))


def render(value: object, limit: int, use_repr: bool = False) -> tuple[str, bool]:
    """Returns the text, and whether anything was left out. `use_repr` allows the user's own `__repr__`."""
    renderer = _Renderer(limit, use_repr)
    text = ""
    try:
        for piece in renderer.pieces(value, MAX_DEPTH):
            text += piece
            if len(text) > limit:
                return text[:limit] + CUT, True
    except RuntimeError:  # another thread changed a container under us
        return text + CUT, True
    return text, renderer.shortened


def exception_message(error: BaseException) -> str:
    """What `str(error)` usually gives, without calling it."""
    arguments = _arguments(error)
    if len(arguments) == 1 and type(arguments[0]) is str and not issubclass(type(error), KeyError):
        return str(arguments[0][:1000])
    return ", ".join(render(argument, 300)[0] for argument in arguments[:5])


def describe_exception(error: BaseException) -> str:
    message = exception_message(error)
    return f"{type_name(error)}: {message}" if message else type_name(error)


def _arguments(error: BaseException) -> tuple[Any, ...]:
    arguments: tuple[Any, ...] = vars(BaseException)["args"].__get__(error)
    return arguments


class _Renderer:
    def __init__(self, limit: int, use_repr: bool) -> None:
        self._limit, self._use_repr = limit, use_repr
        self._open: set[int] = set()
        self.shortened = False

    def pieces(self, value: Any, depth: int) -> Iterator[str]:
        leaf = self._leaf(value)
        if leaf is not None:
            yield leaf
            return
        opening, parts, closing = self._structure(value)
        yield opening
        if id(value) in self._open:
            yield CUT
        else:
            self._open.add(id(value))
            yield from self._parts(parts, depth)
            self._open.discard(id(value))
        yield closing

    def _parts(self, parts: Iterator[tuple[object, str, object]], depth: int) -> Iterator[str]:
        for index, (label, separator, item) in enumerate(parts):
            if depth == 0:
                self.shortened = True
                yield CUT
                return
            if index:
                yield ", "
            if separator == ": ":
                yield from self.pieces(label, depth - 1)
            elif separator:
                yield str(label)
            yield separator
            yield from self.pieces(item, depth - 1)

    def _leaf(self, value: Any) -> str | None:
        cls = type(value)
        if issubclass(cls, Enum):
            return f"{type_name(value)}.{dict(contents.attributes(value)).get('_name_')}"
        if base := contents.base_of(value, (str, bytes, bytearray)):
            return repr(base.__getitem__(value, slice(self._limit + 1)))
        if base := contents.base_of(value, LEAF_TYPES):
            return str(base.__repr__(value))
        if issubclass(cls, int):
            bits = int.bit_length(value)
            return int.__repr__(value) if bits <= MAX_INT_BITS else f"<int of {bits} bits>"
        if issubclass(cls, type):
            return f"<class {contents.class_name(value)}>"
        if cls is FunctionType or cls is BuiltinFunctionType:
            return f"<function {value.__qualname__}>"
        if cls is MethodType:
            return f"<method of {type_name(value.__self__)}>"
        if issubclass(cls, ModuleType):
            return f"<module {ModuleType.__getattribute__(value, '__dict__').get('__name__')}>"
        if contents.class_module(cls).partition(".")[0] in LEAF_MODULES or (self._use_repr and _has_own_repr(value)):
            try:
                return repr(value)
            except Exception:
                return None  # its stored attributes will do
        return None

    def _structure(self, value: Any) -> tuple[str, Iterator[tuple[object, str, object]], str]:
        """The opening text, each part as label, separator and value, and the closing text."""
        name = type_name(value)
        if fields := contents.fields_of_tuple(value):
            return f"{name}(", ((field, "=", item) for field, item in zip(fields, tuple.__iter__(value))), ")"
        if issubclass(type(value), dict):
            opening, closing = ("{", "}") if type(value) is dict else (f"{name}({{", "})")
            return opening, ((key, ": ", item) for key, item in dict.items(value)), closing
        if base := contents.base_of(value, contents.SEQUENCES):
            opening, closing = BRACKETS.get(base, ("[", "]"))
            size = base.__len__(value)
            if base is tuple and size == 1:
                closing = ",)"
            if opening == "{" and size == 0:
                opening, closing = f"{name}(", ")"
            elif type(value) is not base or base not in (list, tuple, set):
                opening, closing = f"{name}({opening}", f"{closing})"
            return opening, ((None, "", item) for item in base.__iter__(value)), closing
        if issubclass(type(value), BaseException):
            return f"{name}(", ((None, "", item) for item in _arguments(value)), ")"
        if next(contents.attributes(value), None) is None:
            return f"<{name}", iter(()), ">"
        return f"{name}(", ((label, "=", item) for label, item in contents.attributes(value)), ")"


def _has_own_repr(value: object) -> bool:
    owner = next(cls for cls in contents.ancestry(type(value)) if "__repr__" in contents.class_namespace(cls))
    return contents.class_module(owner) not in ("builtins", "collections")
