"""One value as text. The work is proportional to the text, whatever the size of the value."""

from __future__ import annotations

from ..guard.ownership import pass_on
from . import contents
from .contents import text_of
from .expressions import secrecy_of, secrecy_of_part
from .leaves import leaf_text
from .mask import REDACTED, Mask
from .names import ordinary
from .parts import is_plain_key, items_of, named_parts, parts_of
from .reprs import has_own_repr, reads_secret, shows_secret
from .seen import Seen
from .view import Text, View

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Iterator, Mapping
    from typing import Any, Literal

    from .expressions import Secrecy

    FrameLocals = Iterable[Mapping[str, object]]
    # When an object's own `__repr__` may run: never, for one that no renderer knows, or for any.
    Reprs = Literal["never", "unknown", "always"]

MAX_DEPTH = 3
MAX_FLAT = 16
SMALL_INT = 1 << 64
CUT = "..."
WITHHELD = "  # __repr__ withheld, as it could show a secret"
BRACKETS = {tuple: ("(", ")"), set: ("{", "}"), frozenset: ("{", "}")}


class Rendering:
    __slots__ = ("text", "truncated")

    def __init__(self, text: str, truncated: bool) -> None:
        self.text, self.truncated = text, truncated


def type_name(value: object) -> str:
    if type(value) is View:
        return value.name
    return "" if type(value) is Text else contents.class_name(type(value))


def render(value: object, limit: int, masked: bool = True, name: str = "", scopes: FrameLocals = ()) -> Rendering:
    """`name` is the variable or expression that gave the value.

    The secrets of `scopes`, which are frames' locals with the nearest first, are masked under any name.
    """
    is_number = type(value) is int or type(value) is float or type(value) is bool
    mask = Mask.of_scopes(() if is_number else scopes) if masked else None
    return Renderer(limit, mask).render(value, secrecy_of(name, value))


class Renderer:
    """Renders one value. Inside a secret the structure is shown, and the texts and long numbers are not.

    The first `free_levels` of dictionaries and lists do not count as depth. The text is cut once `objects` objects of
    other classes have been opened, which is what takes the time.
    """

    def __init__(
        self,
        limit: int,
        mask: Mask | None,
        reprs: Reprs = "never",
        free_levels: int = 0,
        objects: int = 1 << 30,
        seen: Seen | None = None,
    ) -> None:
        self._limit, self._mask, self._reprs, self._free_levels = limit, mask, reprs, free_levels
        self.objects, self._seen = objects, seen or Seen()
        self._plain_below = min(limit, mask.shortest) if mask else limit  # a shorter text needs no cut and no mask
        self._text = ""
        self._open: set[int] = set()
        self._shortened = self._is_cut = False
        self._gaps = 0  # how often something was left out, for its length, its depth or a cycle
        self._remark = ""
        self.secrets: list[object] = []  # the parts that it has met under a secret's name

    def render(self, value: object, secret: Secrecy) -> Rendering:
        try:
            self._write(value, MAX_DEPTH, secret)
        except RuntimeError:  # another thread changed a container under us
            pass_on()
            self._is_cut = True
        if self._is_cut or len(self._text) > self._limit:
            return Rendering(_cut(self._text, self._limit) + self._remark, True)
        return Rendering(self._text + self._remark, self._shortened)

    def _write(self, value: Any, depth: int, secret: Secrecy) -> None:
        cls = type(value)
        if cls is str:
            self._text += REDACTED if secret is True and self._mask and value else repr(self._masked_start(value))
            return
        secret = self._mask is not None and (self._mask.knows(value) or secret)
        if cls is dict or cls is list:
            depth += self._free_levels > len(self._open)
            if cls is list:
                self._write_parts(value, "[]", items_of(value, list), depth, secret)
            elif secret or not depth or not self._write_flat(value):
                self._write_parts(value, "{}", parts_of(value), depth, secret)
        elif not secret and id(value) in self._seen.texts:
            self._text += self._seen.texts[id(value)]
        elif (leaf := self._leaf(value, secret is True)) is not None:
            self._text += leaf
        else:
            start, gaps = len(self._text), self._gaps
            self._write_object(value, depth, secret)
            if not secret and gaps == self._gaps and not self._is_cut and len(self._text) <= self._limit:
                self._seen.texts[id(value)] = self._text[start:]

    def _write_flat(self, mapping: dict[Any, Any]) -> bool:
        """Writes a small dictionary in which nothing needs a mask or a cut, as most are. False for any other."""
        if len(mapping) > MAX_FLAT or self.objects < 0:
            return False
        texts, below = [], self._plain_below
        for label, item in mapping.items():
            kind = type(item)
            is_small = (kind is str and len(item) < below) or (kind is int and -SMALL_INT < item < SMALL_INT)
            is_ordinary = type(label) is str and label in ordinary and len(label) < below
            if not is_ordinary or not (is_small or item is None or kind is bool or kind is float):
                return False
            texts.append(f"{label!r}: {item!r}")
        self._text += f"{{{', '.join(texts)}}}"
        return True

    def _write_object(self, value: Any, depth: int, secret: Secrecy) -> None:
        target, view = self._seen.resolve(value)
        is_own = type(value) is View or type(value) is Text
        may_run = not is_own and (self._reprs == "always" or (self._reprs == "unknown" and view is None))
        if may_run and has_own_repr(value) and (text := self._own_repr(value, secret is True)) is not None:
            self._text += text
        elif type(view) is Text:
            self._text += REDACTED if secret is True and view.is_data else self._masked_start(view.text)
        elif type(view) is View:
            heading = REDACTED if secret is True and view.heading else self._masked_start(view.heading)
            parts = named_parts(target, view.fields, view.secrets)
            self._write_parts(target, (f"{view.name}({heading}", ")"), parts, depth, bool(secret), bool(heading))
        elif target is not value and id(value) not in self._open:
            self._open.add(id(value))
            self._write(target, depth, bool(secret))
            self._open.discard(id(value))
        elif issubclass(type(value), BaseException):
            arguments = items_of(contents.exception_field(value, "args"), tuple)
            self._write_parts(value, (f"{type_name(value)}(", ")"), arguments, depth, secret)
        else:
            self._write_parts(value, _brackets(value), parts_of(value), depth, secret)

    def _write_parts(
        self, value: Any, brackets: Any, parts: Iterator[Any], depth: int, secret: Secrecy, has_text: bool = False
    ) -> None:
        cls = type(value)
        self.objects -= not (cls is dict or cls is list or cls is tuple)
        if self.objects < 0:
            self._is_cut = True
            return
        self._text += brackets[0]
        if id(value) in self._open:
            self._gaps += 1
            self._text += ", " * has_text + CUT + brackets[1]
            return
        self._open.add(id(value))
        comma, limit, below = ", " * has_text, self._limit, self._plain_below
        for index, (label, separator, item, is_secret) in enumerate(parts):
            if self._is_cut or len(self._text) > limit:
                break
            if not depth:
                self._shorten()
                self._text += comma + CUT
                break
            inherited = secret and secrecy_of_part(secret, value, index)
            if separator == "=":
                start = f"{comma}{label[: limit + 1]}="
            elif not separator:
                start = comma
            elif type(label) is str and len(label) < below and not inherited:
                start = f"{comma}{label!r}: "
            else:
                self._text += comma
                self._write(label, depth - 1, inherited is True and not is_plain_key(label))
                start = separator
            comma, kind = ", ", type(item)
            is_small = len(item) < below if kind is str else kind is int and abs(item) < SMALL_INT
            if (is_small and not is_secret and not inherited) or item is None or kind is bool:
                self._text += f"{start}{item!r}"  # most parts are such, and this saves their calls
            else:
                self._text += start
                if is_secret:
                    self.secrets.append(item)
                self._write(item, depth - 1, is_secret or inherited)
        self._open.discard(id(value))
        self._text += "" if self._is_cut else brackets[1]

    def _leaf(self, value: Any, secret: bool) -> str | None:
        text = leaf_text(value)
        if text is not None:
            return REDACTED if secret and _may_be_secret(value) else text
        string = text_of(value, self._limit + 1 + (self._mask.reach if self._mask else 0))
        if string is None:
            return None
        return REDACTED if secret and string else self._quoted(value, string)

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
        if self._mask is None or len(text) < self._plain_below:
            return text[: self._limit + 1]
        if len(text) <= self._limit + 1:
            return self._mask.cover(text, len(text))
        self._shorten()  # masking may have brought the cut within the limit
        return self._mask.cover(text[: self._limit + 1 + self._mask.reach], self._limit + 1) + CUT

    def _shorten(self) -> None:
        self._shortened = True
        self._gaps += 1


def _brackets(value: Any) -> tuple[str, str]:
    name = type_name(value)
    if issubclass(type(value), dict):
        return f"{name}({{", "})"
    if contents.fields_of_tuple(value):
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
