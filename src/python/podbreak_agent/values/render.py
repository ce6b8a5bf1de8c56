"""One value as text. The work is proportional to the text, whatever the size of the value."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import islice
from typing import Any, NamedTuple

from . import contents
from .leaves import leaf_text
from .mask import MAX_NAMES, REDACTED, Mask, announces_secret, is_plain_key, labels_secret, mentions_secret, text_of

MAX_DEPTH = 3
MESSAGE_CHARS = 1000
CUT = "..."
BRACKETS = {tuple: ("(", ")"), set: ("{", "}"), frozenset: ("{", "}")}


class Rendering(NamedTuple):
    text: str
    truncated: bool


def type_name(value: object) -> str:
    return contents.class_name(type(value))


def render(value: object, limit: int, use_repr: bool = False, masked: bool = True, name: str = "") -> Rendering:
    """`use_repr` allows the user's own `__repr__`. `name` is the variable or expression that gave the value."""
    return Renderer(limit, Mask() if masked else None, use_repr).render(value, is_secret_result(name, value))


def is_secret_result(expression: str, value: object) -> bool:
    """`password[:4]` and `headers["Cookie"]` give secrets; `len(password)` does not."""
    return mentions_secret(expression) and (type(value) is not int or expression.isidentifier())


def exception_message(error: BaseException, masked: bool = True) -> str:
    """What `str(error)` usually gives, without calling it."""
    arguments = _arguments(error)
    if len(arguments) == 1 and type(arguments[0]) is str and not issubclass(type(error), KeyError):
        message = arguments[0]
        start = Mask().cover(message[: 10 * MESSAGE_CHARS], MESSAGE_CHARS) if masked else message[:MESSAGE_CHARS]
        return start + CUT if len(message) > MESSAGE_CHARS else start
    return ", ".join(render(argument, 300, masked=masked).text for argument in arguments[:5])


def describe_exception(error: BaseException, masked: bool = True) -> str:
    message = exception_message(error, masked)
    return f"{type_name(error)}: {message}" if message else type_name(error)


def _arguments(error: BaseException) -> tuple[Any, ...]:
    arguments: tuple[Any, ...] = vars(BaseException)["args"].__get__(error)
    return arguments


class Part(NamedTuple):
    """A key, a field or an item. `separator` is ": " after a key, "=" after a name, and empty for an item."""

    label: object
    separator: str
    value: object
    is_secret: bool


class Renderer:
    """For one value. Inside a secret the structure is shown, and the texts and long numbers are not."""

    def __init__(self, limit: int, mask: Mask | None, use_repr: bool = False) -> None:
        self._limit, self._mask, self._use_repr = limit, mask, use_repr
        self._open: set[int] = set()
        self._shortened = False

    def render(self, value: object, secret: bool) -> Rendering:
        text = ""
        try:
            for piece in self._pieces(value, MAX_DEPTH, secret and self._mask is not None):
                text += piece
                if len(text) > self._limit:
                    return Rendering(_cut(text, self._limit), True)
        except RuntimeError:  # another thread changed a container under us
            return Rendering(text + CUT, True)
        return Rendering(text, self._shortened)

    def _pieces(self, value: Any, depth: int, secret: bool) -> Iterator[str]:
        leaf = self._leaf(value, secret)
        if leaf is not None:
            yield leaf
            return
        opening, closing = _brackets(value)
        yield opening
        if id(value) in self._open:
            yield CUT
        else:
            self._open.add(id(value))
            yield from self._parts(value, depth, secret)
            self._open.discard(id(value))
        yield closing

    def _parts(self, value: object, depth: int, secret: bool) -> Iterator[str]:
        parts = _exception_parts(value) if issubclass(type(value), BaseException) else parts_of(value)
        for index, (label, separator, item, is_secret) in enumerate(parts):
            if depth == 0:
                self._shortened = True
                yield CUT
                return
            if index:
                yield ", "
            if separator == ": ":
                yield from self._pieces(label, depth - 1, secret and not is_plain_key(label))
            elif separator:
                yield str(label)[: self._limit + 1]
            yield separator
            yield from self._pieces(item, depth - 1, secret or (is_secret and self._mask is not None))

    def _leaf(self, value: Any, secret: bool) -> str | None:
        text = leaf_text(value)
        if text is not None:
            return REDACTED if secret and _may_be_secret(value) else text
        string = text_of(value, self._limit + 1 + (self._mask.reach if self._mask else 0))
        if string is not None:
            return REDACTED if secret and string else self._quoted(value, string)
        if self._use_repr and not secret and _has_own_repr(value) and not (self._mask and _holds_secret(value)):
            try:
                return self._covered(str.__str__(repr(value)))
            except Exception:
                return None  # its stored attributes will do
        return None

    def _quoted(self, value: object, string: str) -> str:
        start = self._covered(string)
        if issubclass(type(value), str):
            return repr(start)
        return repr((bytes if issubclass(type(value), bytes) else bytearray)(start.encode("latin-1", "replace")))

    def _covered(self, text: str) -> str:
        if self._mask is None:
            return text[: self._limit + 1]
        start = self._mask.cover(text[: self._limit + 1 + self._mask.reach], self._limit + 1)
        if len(text) <= self._limit + 1:
            return start
        self._shortened = True  # masking may have brought the cut within the limit
        return start + CUT


def parts_of(value: Any, start: int = 0) -> Iterator[Part]:
    if issubclass(type(value), dict):
        return (Part(key, ": ", item, labels_secret(key)) for key, item in contents.items(value, start))
    if not contents.fields_of_tuple(value) and (base := contents.base_of(value, contents.SEQUENCES)):
        return _items(value, base, start)
    return (Part(name, "=", item, labels_secret(name)) for name, item in contents.fields(value, start))


def _items(value: object, base: Any, start: int) -> Iterator[Part]:
    size, first = base.__len__(value), max(0, start - 1)
    is_announced = False
    for index, item in enumerate(contents.elements(value, base, first), first):
        if index >= start:
            yield Part(index, "", item, is_announced)
        is_announced = announces_secret(item, size)


def _exception_parts(error: Any) -> Iterator[Part]:
    return _items(_arguments(error), tuple, 0)


def _brackets(value: Any) -> tuple[str, str]:
    name = type_name(value)
    if issubclass(type(value), dict):
        return ("{", "}") if type(value) is dict else (f"{name}({{", "})")
    if contents.fields_of_tuple(value) or issubclass(type(value), BaseException):
        return f"{name}(", ")"
    if base := contents.base_of(value, contents.SEQUENCES):
        opening, closing = BRACKETS.get(base, ("[", "]"))
        size = base.__len__(value)
        if base is tuple and size == 1:
            closing = ",)"
        if opening == "{" and size == 0:
            return f"{name}(", ")"
        if type(value) is not base or base not in (list, tuple, set):
            return f"{name}({opening}", f"{closing})"
        return opening, closing
    return (f"<{name}", ">") if next(contents.attributes(value), None) is None else (f"{name}(", ")")


def _cut(text: str, limit: int) -> str:
    """A mask is kept whole, so that it is still recognised as one."""
    mask = text.find(REDACTED, max(0, limit - len(REDACTED) + 1), limit + len(REDACTED) - 1)
    return text[: limit if mask < 0 else mask + len(REDACTED)] + CUT


def _may_be_secret(leaf: Any) -> bool:
    return abs(leaf) >= 1000 if type(leaf) is int else contents.class_module(type(leaf)) == "uuid"


def _holds_secret(value: object) -> bool:
    """Its own `__repr__` might show that secret without the name."""
    return any(part.is_secret for part in islice(parts_of(value), MAX_NAMES))


def _has_own_repr(value: object) -> bool:
    owner = next(cls for cls in contents.ancestry(type(value)) if "__repr__" in contents.class_namespace(cls))
    return contents.class_module(owner) not in ("builtins", "collections", "os")
