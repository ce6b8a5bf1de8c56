"""Hides secrets before text is cut, while their names can still be seen. The host adds what their shapes give away."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable
from functools import lru_cache
from itertools import islice

from .names import is_secret_name

REDACTED = "[redacted]"
MAX_KNOWN = 64
MAX_KNOWN_CHARS = 4096
MAX_NAMES = 500

# A value such as "postgres" or "changeme" is also a word, and hiding it everywhere would hide much else.
_DISTINCTIVE = re.compile(r"(?=.{8})(?=.*[0-9]|.*[a-z].*[A-Z]|.{20})(?!/)", re.DOTALL)
_PLAIN_KEY = re.compile(r"[A-Za-z_-]{1,24}")
_NAME = re.compile(r"[^\W\d][\w-]*")
_BLANK = "\uf8ff"
_BLANKS = re.compile(_BLANK + "+")


class Mask:
    """Knows the secrets of the environment and of one scope, so it finds them under other names too."""

    def __init__(self, scope: Iterable[tuple[str, object]] = ()) -> None:
        known = {*_secrets_in_environment(len(os.environ)), *_secrets_in(scope)}
        self._known = sorted(known, key=len, reverse=True)
        self.reach = len(self._known[0]) if known else 0

    def cover(self, text: str, length: int) -> str:
        """The first `length` characters, masked. `text` goes on for `reach` more, so that no secret is seen in part."""
        blanked = text
        for secret in self._known:
            blanked = blanked.replace(secret, _BLANK * len(secret))
        return text[:length] if blanked == text else _BLANKS.sub(REDACTED, blanked[:length])


def labels_secret(label: object) -> bool:
    """Whether a name, key or option announces a secret."""
    text = text_of(label, 101)
    return text is not None and is_secret_name(text)


def announces_secret(item: object, size: int) -> bool:
    """Whether the next item of a sequence is a secret, as in a header's pair or after `--password`."""
    return labels_secret(item) and (size == 2 or text_of(item, 1) == "-")


def mentions_secret(expression: str) -> bool:
    return any(map(is_secret_name, _NAME.findall(expression[:1000])))


def is_plain_key(key: object) -> bool:
    """Inside a secret, a key is shown if it reads as a field's name. Any other may be a token itself."""
    return _PLAIN_KEY.fullmatch(text_of(key, 25) or "") is not None


def text_of(value: object, length: int) -> str | None:
    """The start of a string, or of bytes read as Latin-1."""
    cls = type(value)
    for base in (str, bytes, bytearray):
        if issubclass(cls, base):
            start = base.__getitem__(value, slice(length))  # type: ignore[arg-type, call-overload, index, unused-ignore]
            return start if isinstance(start, str) else start.decode("latin-1")
    return None


def _secrets_in(named: Iterable[tuple[str, object]]) -> list[str]:
    texts = (text_of(value, MAX_KNOWN_CHARS) for name, value in islice(named, MAX_NAMES) if is_secret_name(name))
    return [text for text in texts if text and _DISTINCTIVE.match(text[:40])][:MAX_KNOWN]


@lru_cache(maxsize=1)
def _secrets_in_environment(_size: int) -> list[str]:
    """Read again only when the number of variables changes."""
    return _secrets_in(list(os.environ.items()))
