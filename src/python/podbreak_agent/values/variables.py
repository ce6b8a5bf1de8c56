"""Named values, a page at a time."""

from __future__ import annotations

import time
from collections.abc import Iterable, Iterator, Mapping
from typing import Any, NamedTuple

from . import contents
from .mask import REDACTED, Mask, is_plain_key, labels_secret
from .render import CUT, Renderer, is_secret_result, parts_of, type_name

VALUE_CHARS = 200
RESULT_CHARS = 4000
NAME_CHARS = 100
PAGE_SIZE = 50
PAGE_BYTES = 8000
PAGE_SECONDS = 0.1


class Named(NamedTuple):
    name: str
    value: object
    is_secret: bool


class Expandable(NamedTuple):
    """It remembers what masks it even if it was listed unmasked, since an editor and an agent can share a stop."""

    value: object
    is_secret: bool
    mask: Mask


class Handles:
    """Numbers for the values that can be expanded. They keep those values alive, so they last for one stop."""

    def __init__(self) -> None:
        self._values: list[Expandable] = []
        self.mask: Mask | None = None  # of the scope that was listed first: the stopped frame's

    def add(self, value: Expandable) -> int:
        self._values.append(value)
        return len(self._values)

    def get(self, handle: int) -> Expandable:
        return self._values[handle - 1]


def describe_result(source: str, value: object, handles: Handles, masked: bool = True) -> dict[str, Any]:
    """What an expression gave. Only here may the user's own `__repr__` run."""
    mask = handles.mask or Mask()
    renderer = Renderer(RESULT_CHARS, mask if masked else None, use_repr=True)
    return _describe(Named("", value, is_secret_result(source.strip(), value)), renderer, handles, mask)


def list_scope(
    scope: Mapping[str, object], handles: Handles | None, start: int = 0, count: int = PAGE_SIZE, masked: bool = True
) -> dict[str, object]:
    pairs = [
        (name, value) for name, value in list(scope.items()) if type(name) is str and not contents.is_special(name)
    ]
    mask = Mask(pairs)
    if handles and handles.mask is None:
        handles.mask = mask
    named = (Named(name, value, labels_secret(name)) for name, value in pairs[start:])
    return _page(named, handles, start, count, mask, masked)


def list_children(
    parent: Expandable, handles: Handles, start: int = 0, count: int = PAGE_SIZE, masked: bool = True
) -> dict[str, object]:
    return _page(_children(parent, start, masked), handles, start, count, parent.mask, masked)


def _describe(named: Named, renderer: Renderer, handles: Handles | None, mask: Mask) -> dict[str, Any]:
    name, value, is_secret = named
    text, truncated = renderer.render(value, is_secret)
    variable: dict[str, Any] = {"name": _short(name), "value": text, "type": _short(type_name(value))}
    if truncated:
        variable["truncated"] = True
    if REDACTED in text:
        variable["redacted"] = True
    if handles and _has_children(value):
        variable["ref"] = handles.add(Expandable(value, is_secret, mask))
    return variable


def _page(
    named: Iterable[Named], handles: Handles | None, start: int, count: int, mask: Mask, masked: bool
) -> dict[str, object]:
    """`next` is where the following page starts, if there is one."""
    variables: list[dict[str, Any]] = []
    size, deadline = 0, time.thread_time() + PAGE_SECONDS
    try:
        for each in named:
            if len(variables) >= count or size > PAGE_BYTES or (variables and time.thread_time() > deadline):
                break
            variable = _describe(each, Renderer(VALUE_CHARS, mask if masked else None), handles, mask)
            variables.append(variable)
            size += _bytes_in_json(variable["name"] + variable["value"] + variable["type"])
        else:
            return {"variables": variables, "next": None}
    except RuntimeError:
        pass  # another thread changed the container under us
    return {"variables": variables, "next": start + len(variables)}


def _children(parent: Expandable, start: int, masked: bool) -> Iterator[Named]:
    for label, separator, item, is_secret in parts_of(parent.value, start):
        if separator == ": ":
            renderer = Renderer(NAME_CHARS, parent.mask if masked else None)
            label = renderer.render(label, parent.is_secret and not is_plain_key(label)).text
        yield Named(str(label), item, parent.is_secret or is_secret)


def _has_children(value: object) -> bool:
    try:
        return next(parts_of(value), None) is not None
    except RuntimeError:
        return True


def _short(name: str) -> str:
    return name if len(name) <= NAME_CHARS else name[:NAME_CHARS] + CUT


def _bytes_in_json(text: str) -> int:
    return len(text.encode(errors="backslashreplace")) + text.count("\\") + text.count('"')
