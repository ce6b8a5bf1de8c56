"""Looks for the secrets that some values hold, nearest first, and gives up after a fixed number of parts."""

from __future__ import annotations

import re
from itertools import chain, islice

from ..guard.ownership import pass_on
from . import contents
from .leaves import NOT_DATA
from .names import ordinary
from .parts import fields_of, labelled, parts_of

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Iterator
    from typing import Any

    from .parts import Part

MAX_DEPTH = 4
MAX_FIELDS = 100
MAX_ITEMS = 24
MAX_URL_CHARS = 500

_HOLDS_NOTHING = (type(None), int, float, bytes, *NOT_DATA)
_CONTAINERS = (dict, *contents.SEQUENCES)
_AUTHORITY = re.compile(r"[^\s/:]*:(?![0-9]+[?#])([^\s/]+)@")


class Search:
    """`secrets` are the values under a secret's name, and `url_passwords` come from URLs under any name."""

    __slots__ = ("_seen", "secrets", "url_passwords")

    def __init__(self) -> None:
        self.secrets: list[object] = []
        self.url_passwords: list[str] = []
        self._seen: set[int] = set()

    def through(self, roots: Iterable[Part], budget: int) -> None:
        """Looks at every root, and at up to `budget` parts below them."""
        holders, seen = self._collect(roots), self._seen
        for _ in range(MAX_DEPTH):
            deeper = []
            for holder in holders:
                if budget <= 0:
                    return
                if id(holder) not in seen:
                    seen.add(id(holder))
                    parts, count = _parts_to_search(holder)
                    budget -= count + 4  # opening a value costs about as much as four of its parts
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
            elif not issubclass(type(item), _HOLDS_NOTHING):
                holders.append(item)
        return holders

    def _read_url(self, label: object, text: str) -> None:
        is_authority = type(label) is str and label.endswith("netloc")
        match = _AUTHORITY.match(text if is_authority else text.partition("://")[2])
        if match:
            self.url_passwords.append(match[1])


def _parts_to_search(value: Any) -> tuple[Iterable[Part], int]:
    """The first parts, and their count. It leaves out, at little cost, most of those that can lead to no secret."""
    cls = type(value)
    if cls is not dict and issubclass(cls, _CONTAINERS):
        parts = first_parts(value)
        return parts, len(parts)
    try:
        pairs: list[Any] = list(islice(value.items() if cls is dict else contents.storage(value), MAX_FIELDS))
    except RuntimeError:  # another thread changed it under us
        pass_on()
        pairs = []
    kept = []
    for label, item in pairs:
        if type(label) is str and label in ordinary:
            kind = type(item)
            if item is None or kind is bool or kind is int or (kind is str and "@" not in item[:MAX_URL_CHARS]):
                continue
            if (kind is dict or kind is tuple or kind is list) and not item:
                continue
        kept.append((label, item))
    return labelled(value, kept, ": " if cls is dict else "=") if kept else (), len(pairs)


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
