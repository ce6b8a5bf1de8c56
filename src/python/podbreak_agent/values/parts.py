"""The keys, fields or items of a value, and which of them are secrets by their name or their neighbours."""

from __future__ import annotations

import re
from itertools import islice

from . import contents
from .contents import text_of
from .names import MAX_NAME_CHARS, NO_MEANING, gives_password, is_secret_name, meaning_of, ordinary

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Collection, Iterable, Iterator
    from typing import Any

    from .names import NameMeaning

    # A label, a separator, a value and whether it is a secret.
    # The separator is ": " after a key, "=" after a field's name, and empty for an item.
    Part = tuple[object, str, object, bool]

MAX_RECORD_FIELDS = 24
MAX_WORDS_TO_PROGRAM = 8

_PLAIN_KEY = re.compile(r"[A-Za-z_-]{1,24}")
_LIKE_A_PASSWORD = re.compile(r"(?![a-z_]+[0-9]{1,2}$)(?=\S*[0-9])(?=\S*[A-Za-z])\S{8}")


def parts_of(value: Any, start: int = 0) -> Iterator[Part]:
    if issubclass(type(value), dict):
        return labelled(value, contents.items(value, start), ": ")
    if issubclass(type(value), contents.SEQUENCES) and not contents.fields_of_tuple(value):
        return items_of(value, contents.base_of(value, contents.SEQUENCES), start)
    return fields_of(value, start)


def fields_of(value: object, start: int = 0) -> Iterator[Part]:
    return labelled(value, contents.fields(value, start), "=")


def named_parts(owner: object, fields: Iterable[tuple[str, object]], secrets: Collection[str] = ()) -> Iterator[Part]:
    """The fields that a renderer gave for `owner`. One with no name is an item."""
    for index, (label, item) in enumerate(fields):
        if not label:
            yield index, "", item, False
        elif not secrets and type(label) is str and label in ordinary:
            yield label, "=", item, False
        else:
            yield label, "=", item, label in secrets or _is_secret(owner, label, "=", item)


def items_of(sequence: object, base: Any, start: int = 0) -> Iterator[Part]:
    size, first = base.__len__(sequence), max(0, start - 2)
    earlier = previous = ""
    for index, item in enumerate(contents.elements(sequence, base, first), first):
        text = text_of(item, MAX_NAME_CHARS + 1) or ""
        if index >= start:
            is_secret = bool(previous) and _follows_secret_name(earlier, previous, text, size)
            if not is_secret and (previous[:1] == "-" or text[:1] == "-"):
                is_secret = _is_password_argument(sequence, base, index, previous, text)
            yield index, "", item, is_secret
        earlier, previous = previous, text


def is_scalar(value: object) -> bool:
    """A quick test for the commonest values that have no parts."""
    cls = type(value)
    return cls is str or cls is int or value is None or cls is bool or cls is float or cls is bytes


def holds_secret(name: str, value: object) -> bool:
    return _holds_secret(meaning_of(name), value)


def is_plain_key(key: object) -> bool:
    """Whether a key inside a secret looks like a field's name, and so may be shown. Any other could be a token."""
    return _PLAIN_KEY.fullmatch(text_of(key, 25) or "") is not None


def meaning_of_label(label: object) -> NameMeaning:
    text = label if type(label) is str else text_of(label, MAX_NAME_CHARS + 1)
    return meaning_of(text) if text else NO_MEANING


def labelled(owner: object, pairs: Iterable[tuple[object, object]], separator: str) -> Iterator[Part]:
    for label, item in pairs:
        is_plain = type(label) is str and label in ordinary
        yield label, separator, item, not is_plain and _is_secret(owner, label, separator, item)


def _is_secret(owner: object, label: object, separator: str, item: object) -> bool:
    meaning = meaning_of_label(label)
    return _holds_secret(meaning, item) or (meaning.is_value and _is_secret_record(owner, separator, item))


def _holds_secret(meaning: NameMeaning, value: Any) -> bool:
    if meaning.secret_unless and type(value) is str:
        return meaning.secret_unless.fullmatch(value) is None
    if meaning.is_secret or meaning.secret_if is None:
        return meaning.is_secret
    # A parsed form or query keeps each text in a list.
    texts = value[:4] if type(value) is list else (value,)
    return any(meaning.secret_if.search(text_of(text, MAX_NAME_CHARS) or "") for text in texts)


def _is_secret_record(owner: object, separator: str, value: object) -> bool:
    """Whether `owner` is a record such as `{"name": "DB_PASSWORD", "value": ...}`, or of a class such as `Cookie`."""
    if meaning_of(contents.class_name(type(owner))).is_secret_class:
        return True
    pairs = contents.items(owner, 0) if separator == ": " else contents.fields(owner, 0)
    return any(
        meaning_of_label(label).is_label and _holds_secret(meaning_of_label(item), value)
        for label, item in islice(pairs, MAX_RECORD_FIELDS)
    )


def _follows_secret_name(earlier: str, previous: str, text: str, size: int) -> bool:
    """Whether an item is a secret because the item before it is a secret's name."""
    meaning = meaning_of(previous)
    if not _holds_secret(meaning, text):
        return False
    is_pair = size == 2 or (size == 3 and earlier.lower() == previous.lower())  # a header may be kept in two spellings
    if is_pair or previous[0] == "-":
        return True
    # In a longer sequence the next item is usually another name, as in a list of a form's fields.
    return _LIKE_A_PASSWORD.match(text) is not None and not is_secret_name(text)


def _is_password_argument(sequence: object, base: Any, index: int, previous: str, text: str) -> bool:
    words = islice(contents.elements(sequence, base, 0), min(index, MAX_WORDS_TO_PROGRAM))
    return any(gives_password(text_of(word, MAX_NAME_CHARS) or "", previous, text) for word in words)
