"""Looks for the secrets that some values hold, nearest first, and gives up after a fixed number of parts."""

from __future__ import annotations

import re
from itertools import chain, islice
from types import BuiltinFunctionType, FunctionType, MethodType, ModuleType

from ..guard.ownership import pass_on
from . import contents
from .parts import fields_of, is_scalar, parts_of

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Iterator

    from .parts import Part

MAX_DEPTH = 4
MAX_FIELDS = 100
MAX_ITEMS = 24
MAX_URL_CHARS = 500

_CODE = (type, ModuleType, FunctionType, BuiltinFunctionType, MethodType)
_AUTHORITY = re.compile(r"[^\s/:]*:(?![0-9]+[?#])([^\s/]+)@")


class Search:
    """`secrets` are the values under a secret's name, and `url_passwords` come from URLs under any name."""

    __slots__ = ("secrets", "url_passwords")

    def __init__(self) -> None:
        self.secrets: list[object] = []
        self.url_passwords: list[str] = []

    def through(self, roots: Iterable[Part], budget: int) -> None:
        """Looks at every root, and at up to `budget` parts below them."""
        holders = self._collect(roots)
        seen: set[int] = set()
        for _ in range(MAX_DEPTH):
            deeper = []
            for holder in holders:
                if budget <= 0:
                    return
                if id(holder) not in seen:
                    seen.add(id(holder))
                    parts = first_parts(holder)
                    budget -= len(parts) + 4  # opening a value costs about as much as four of its parts
                    deeper += self._collect(parts)
            holders = deeper

    def _collect(self, parts: Iterable[Part]) -> list[object]:
        """Keeps the secrets, and returns the values that may hold more."""
        holders = []
        for label, _, item, is_secret in parts:
            if is_secret:
                self.secrets.append(item)
            elif type(item) is str:
                if "@" in item[:MAX_URL_CHARS]:
                    self._read_url(label, item[:MAX_URL_CHARS])
            elif not is_scalar(item) and not issubclass(type(item), _CODE):
                holders.append(item)
        return holders

    def _read_url(self, label: object, text: str) -> None:
        is_authority = type(label) is str and label.endswith("netloc")
        match = _AUTHORITY.match(text if is_authority else text.partition("://")[2])
        if match:
            self.url_passwords.append(match[1])


def first_parts(value: object, most: int = MAX_FIELDS) -> list[Part]:
    """The value's first parts. For a subclass of `dict` they include its attributes, which its `__repr__` may show."""
    cls = type(value)
    try:
        parts: Iterator[Part] = parts_of(value)
        if cls is not dict and issubclass(cls, dict):
            parts = chain(islice(parts, most), fields_of(value))
        return list(islice(parts, MAX_ITEMS if issubclass(cls, contents.SEQUENCES) else most))
    except RuntimeError:  # another thread changed the container under us
        pass_on()
        return []
