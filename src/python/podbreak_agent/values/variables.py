"""Named values, a page at a time."""

from __future__ import annotations

import time
from collections.abc import Iterable, Iterator, Mapping
from itertools import islice
from typing import Any

from . import contents
from .render import render, type_name

VALUE_CHARS = 200
NAME_CHARS = 100
PAGE_SIZE = 50
PAGE_CHARS = 8000
PAGE_SECONDS = 0.1


class Handles:
    """Numbers for the values that can be expanded. They keep those values alive, so they last for one stop."""

    def __init__(self) -> None:
        self._values: list[object] = []

    def add(self, value: object) -> int:
        self._values.append(value)
        return len(self._values)

    def get(self, handle: int) -> object:
        return self._values[handle - 1]


def describe(
    name: str, value: object, handles: Handles | None, limit: int = VALUE_CHARS, use_repr: bool = False
) -> dict[str, Any]:
    text, truncated = render(value, limit, use_repr)
    variable: dict[str, Any] = {"name": name[:NAME_CHARS], "value": text, "type": type_name(value)[:NAME_CHARS]}
    if truncated:
        variable["truncated"] = True
    if handles and _has_children(value):
        variable["ref"] = handles.add(value)
    return variable


def list_scope(
    scope: Mapping[str, object], handles: Handles | None, start: int = 0, count: int = PAGE_SIZE
) -> dict[str, object]:
    named = [
        (name, value) for name, value in list(scope.items()) if type(name) is str and not contents.is_special(name)
    ]
    return _page(named[start:], handles, start, count)


def list_children(value: object, handles: Handles, start: int = 0, count: int = PAGE_SIZE) -> dict[str, object]:
    return _page(_children(value, start), handles, start, count)


def _page(named: Iterable[tuple[str, object]], handles: Handles | None, start: int, count: int) -> dict[str, object]:
    """`next` is where the following page starts, if there is one."""
    variables: list[dict[str, Any]] = []
    size, deadline = 0, time.thread_time() + PAGE_SECONDS
    try:
        for name, value in named:
            if len(variables) >= count or size > PAGE_CHARS or (variables and time.thread_time() > deadline):
                break
            variables.append(describe(name, value, handles))
            size += len(name[:NAME_CHARS]) + len(variables[-1]["value"])
        else:
            return {"variables": variables, "next": None}
    except RuntimeError:
        pass  # another thread changed the container under us
    return {"variables": variables, "next": start + len(variables)}


def _children(value: Any, start: int) -> Iterator[tuple[str, object]]:
    if issubclass(type(value), dict):
        return ((render(key, NAME_CHARS)[0], item) for key, item in islice(dict.items(value), start, None))
    if fields := contents.fields_of_tuple(value):
        return islice(zip(fields, tuple.__iter__(value)), start, None)
    if base := contents.base_of(value, contents.SEQUENCES):
        return ((str(index), item) for index, item in enumerate(islice(base.__iter__(value), start, None), start))
    return islice(contents.attributes(value), start, None)


def _has_children(value: object) -> bool:
    try:
        return next(_children(value, 0), None) is not None
    except RuntimeError:
        return True
