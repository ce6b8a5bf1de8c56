"""Resolves file names on the service's threads, where `os.path.realpath` could swallow a signal's TimeoutError."""

from __future__ import annotations

import os
from functools import lru_cache

from .guard.ownership import pass_on

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

MAX_LINKS = 40


@lru_cache(maxsize=4096)
def real_path(name: str) -> str:
    if name.startswith("<"):
        return name
    resolved, links = "", 0
    pending = (name if name.startswith("/") else f"{_text_or_none(os.getcwd)}/{name}").split("/")
    while pending:
        part = pending.pop(0)
        if part == "..":
            resolved = resolved.rpartition("/")[0]
        elif part in ("", "."):
            continue
        elif links < MAX_LINKS and (target := _link_target(f"{resolved}/{part}")):
            links += 1
            pending[:0] = target.split("/")
            resolved = "" if target.startswith("/") else resolved
        else:
            resolved += f"/{part}"
    return resolved or "/"


@lru_cache(maxsize=512)
def _link_target(path: str) -> str | None:
    """Remembered, since most files share most of their folders."""
    return _text_or_none(os.readlink, path)


def _text_or_none(function: Callable[..., str], *arguments: str) -> str | None:
    try:
        return function(*arguments)
    except (OSError, ValueError):
        pass_on()
        return None
