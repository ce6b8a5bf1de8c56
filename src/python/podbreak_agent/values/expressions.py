"""Which parts of an expression's result are secrets, judged by the names in the expression."""

from __future__ import annotations

import re
from itertools import islice

from .parts import holds_secret
from .view import is_library_module

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, Union

    # All of a value, none of it, or one answer for each of its parts.
    Secrecy = Union[bool, tuple["Secrecy", ...]]

MAX_CHARS = 1000
MAX_NESTING = 3
MAX_MODULE_DEPTH = 8

_NAME = re.compile(r"[^\W\d][\w-]*")
_DOTTED = re.compile(r"(?<![\w.])\w+(?:\.\w+)+")
_TOKEN = re.compile(r""""(?:[^"\\]|\\.)*"?|'(?:[^'\\]|\\.)*'?|\w+|\S""", re.DOTALL)
# With any of these, the commas may not be what separates the result's parts, or one part may copy another.
_UNCLEAR = re.compile(r"""\b(?:for|lambda)\b|:=|#|'''|\"\"\"|(?:^|[,(\[{])\s*\*""")
_MEASURE = re.compile(r"^(?:len|id)\(|\.(?:count|find|index)\(")
_OPENING = re.compile(r"[(\[{]|dict\(")
_KEY = re.compile(r"""\s*(?:"[\w -]*"\s*:|'[\w -]*'\s*:|\w+\s*=(?!=))""")


def mentions_secret(expression: str, value: object) -> bool:
    """Whether the expression names a secret. `value` decides for an ambiguous name such as `pwd`."""
    return any(holds_secret(name, value) for name in _NAME.findall(_DOTTED.sub(_without_library, expression)))


def _without_library(match: re.Match[str]) -> str:
    """The path of a library's module, such as `django.contrib.auth`, names no secret. A lone name may be a variable."""
    names = match[0].split(".")
    ends = (end for end in range(min(len(names), MAX_MODULE_DEPTH), 1, -1) if is_library_module(".".join(names[:end])))
    return ".".join(names[next(ends, 0) :])


def secrecy_of(expression: str, value: Any, nesting: int = MAX_NESTING) -> Secrecy:
    """`password[:4]` gives a secret, and `len(password)` does not. In `(path, password)` only one item is secret."""
    expression = expression.strip()
    cls = type(value)
    if nesting and (cls is tuple or cls is list or cls is dict):
        sources = _elements(expression)
        if sources and len(sources) == len(value):
            items = list(islice(value.values() if cls is dict else value, len(sources)))
            return tuple(_secrecy_of_element(source, item, nesting - 1) for source, item in zip(sources, items))
    return mentions_secret(expression, value) and not (cls is int and _MEASURE.search(expression[:MAX_CHARS]))


def secrecy_of_part(secrecy: Secrecy, whole: Any, index: int) -> Secrecy:
    """The secrecy of one item. If the container's size has changed since it was judged, any item may be the secret."""
    if isinstance(secrecy, bool):
        return secrecy
    return secrecy[index] if index < len(secrecy) == len(whole) else any(secrecy)


def _secrecy_of_element(source: str, value: object, nesting: int) -> Secrecy:
    key = _KEY.match(source)
    return secrecy_of(source[key.end() :] if key else source, value, nesting)


def _elements(expression: str) -> list[str]:
    """The sources of the elements, if the expression is a tuple, a list or a dictionary that is written out."""
    if len(expression) > MAX_CHARS or _UNCLEAR.search(expression):
        return []
    bare = _split(expression)
    if len(bare) == 1 and (opening := _OPENING.match(expression)):
        bare = _split(expression[opening.end() : -1])
        if len(bare) == 1 and opening[0] in ("(", "dict("):
            return []  # brackets around one value, or a copy of one
    elif len(bare) == 1:
        return []
    return [source for source in bare if source.strip()]


def _split(text: str) -> list[str]:
    """At the commas outside brackets and strings. Empty if the brackets do not pair up."""
    pieces, start, depth = [], 0, 0
    for token in _TOKEN.finditer(text):
        depth += (token[0] in ("(", "[", "{")) - (token[0] in (")", "]", "}"))
        if depth < 0:
            return []
        if depth == 0 and token[0] == ",":
            pieces.append(text[start : token.start()])
            start = token.end()
    return [] if depth else [*pieces, text[start:]]
