"""One value as text. The work is proportional to the text, whatever the size of the value."""

from __future__ import annotations

from ..guard.ownership import pass_on
from . import contents
from .contents import text_of
from .expressions import secrecy_of, secrecy_of_part
from .leaves import leaf_text
from .mask import REDACTED, Mask
from .parts import is_plain_key, items_of, parts_of
from .reprs import has_own_repr, reads_secret, shows_secret

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Iterator, Mapping
    from typing import Any

    from .expressions import Secrecy

    FrameLocals = Iterable[Mapping[str, object]]

MAX_DEPTH = 3
MESSAGE_CHARS = 1000
CUT = "..."
WITHHELD = "  # __repr__ withheld, as it could show a secret"
BRACKETS = {tuple: ("(", ")"), set: ("{", "}"), frozenset: ("{", "}")}


class Rendering:
    __slots__ = ("text", "truncated")

    def __init__(self, text: str, truncated: bool) -> None:
        self.text, self.truncated = text, truncated


def type_name(value: object) -> str:
    return contents.class_name(type(value))


def render(
    value: object, limit: int, use_repr: bool = False, masked: bool = True, name: str = "", scopes: FrameLocals = ()
) -> Rendering:
    """`use_repr` allows the user's own `__repr__`. `name` is the variable or expression that gave the value.

    The secrets of `scopes`, which are frames' locals with the nearest first, are masked under any name.
    """
    is_number = type(value) is int or type(value) is float or type(value) is bool
    mask = Mask.of_scopes(() if is_number else scopes) if masked else None
    return Renderer(limit, mask, use_repr).render(value, secrecy_of(name, value))


def exception_message(error: BaseException, masked: bool = True, scopes: FrameLocals = ()) -> str:
    """What `str(error)` usually gives, without calling it. The secrets of `scopes` are masked in it."""
    arguments = _arguments(error)
    mask = Mask.of_scopes(scopes) if masked else None
    if len(arguments) == 1 and type(arguments[0]) is str and not issubclass(type(error), KeyError):
        message = arguments[0]
        start = mask.cover(message[: MESSAGE_CHARS + mask.reach], MESSAGE_CHARS) if mask else message[:MESSAGE_CHARS]
        return start + CUT if len(message) > MESSAGE_CHARS else start
    return ", ".join(Renderer(300, mask).render(argument, False).text for argument in arguments[:5])


def describe_exception(error: BaseException, masked: bool = True, scopes: FrameLocals = ()) -> str:
    message = exception_message(error, masked, scopes)
    return f"{type_name(error)}: {message}" if message else type_name(error)


def _arguments(error: BaseException) -> tuple[Any, ...]:
    arguments: tuple[Any, ...] = vars(BaseException)["args"].__get__(error)
    return arguments


class Renderer:
    """Renders one value. Inside a secret the structure is shown, and the texts and long numbers are not."""

    def __init__(self, limit: int, mask: Mask | None, use_repr: bool = False) -> None:
        self._limit, self._mask, self._use_repr = limit, mask, use_repr
        self._open: set[int] = set()
        self._shortened = False
        self._remark = ""

    def render(self, value: object, secret: Secrecy) -> Rendering:
        text = ""
        try:
            for piece in self._pieces(value, MAX_DEPTH, secret):
                text += piece
                if len(text) > self._limit:
                    return Rendering(_cut(text, self._limit) + self._remark, True)
        except RuntimeError:  # another thread changed a container under us
            pass_on()
            return Rendering(text + CUT, True)
        return Rendering(text + self._remark, self._shortened)

    def _pieces(self, value: Any, depth: int, secret: Secrecy) -> Iterator[str]:
        secret = self._mask is not None and (self._mask.knows(value) or secret)
        leaf = self._leaf(value, secret is True)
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

    def _parts(self, value: Any, depth: int, secret: Secrecy) -> Iterator[str]:
        parts = items_of(_arguments(value), tuple) if issubclass(type(value), BaseException) else parts_of(value)
        for index, (label, separator, item, is_secret) in enumerate(parts):
            if depth == 0:
                self._shortened = True
                yield CUT
                return
            inherited = secret and secrecy_of_part(secret, value, index)
            if index:
                yield ", "
            if separator == ": ":
                yield from self._pieces(label, depth - 1, inherited is True and not is_plain_key(label))
                yield separator
            elif separator:
                yield str(label)[: self._limit + 1] + separator
            yield from self._pieces(item, depth - 1, is_secret or inherited)

    def _leaf(self, value: Any, secret: bool) -> str | None:
        text = leaf_text(value)
        if text is not None:
            return REDACTED if secret and _may_be_secret(value) else text
        string = text_of(value, self._limit + 1 + (self._mask.reach if self._mask else 0))
        if string is not None:
            return REDACTED if secret and string else self._quoted(value, string)
        return self._own_repr(value, secret) if self._use_repr and has_own_repr(value) else None

    def _own_repr(self, value: object, secret: bool) -> str | None:
        """None if the value's stored attributes are to be shown instead."""
        if self._mask is None or not (secret or reads_secret(value)):
            try:
                text = str.__str__(repr(value))
            except Exception:
                pass_on()
                return None
            if self._mask is None or not shows_secret(text[: self._limit + 1], value):
                return self._masked_start(text)
        self._remark = WITHHELD
        return None

    def _quoted(self, value: object, string: str) -> str:
        start = self._masked_start(string)
        if issubclass(type(value), str):
            return repr(start)
        return repr((bytes if issubclass(type(value), bytes) else bytearray)(start.encode("latin-1", "replace")))

    def _masked_start(self, text: str) -> str:
        if self._mask is None:
            return text[: self._limit + 1]
        start = self._mask.cover(text[: self._limit + 1 + self._mask.reach], self._limit + 1)
        if len(text) <= self._limit + 1:
            return start
        self._shortened = True  # masking may have brought the cut within the limit
        return start + CUT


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
    """Truncates the text, but never in the middle of `[redacted]`."""
    mask = text.find(REDACTED, max(0, limit - len(REDACTED) + 1), limit + len(REDACTED) - 1)
    return text[: limit if mask < 0 else mask + len(REDACTED)] + CUT


def _may_be_secret(leaf: Any) -> bool:
    return abs(leaf) >= 1000 if type(leaf) is int else contents.class_module(type(leaf)) == "uuid"
