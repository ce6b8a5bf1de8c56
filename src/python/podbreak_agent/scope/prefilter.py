"""Lets most unwanted requests pass without the cost of entering the guard.

It only looks for plain texts in plain dictionaries and lists, so it runs none of the service's code. It never chooses
a request: one that it cannot rule out is judged inside the guard.
"""

from __future__ import annotations

from .dispatch import watchers

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from ..protocol import RequestCondition

    # A key in WSGI's environment, the same as an ASGI key or header name, and a text that the value must hold.
    Clue = tuple[str, str | bytes, str]

UNPREFIXED = ("CONTENT_TYPE", "CONTENT_LENGTH")


def environ_key(header: str) -> str:
    key = header.upper().replace("-", "_")
    return key if key in UNPREFIXED else f"HTTP_{key}"


def clues_of(conditions: list[RequestCondition]) -> list[Clue]:
    clues: list[Clue] = []
    for condition in conditions:
        text, header = max(condition["pieces"], key=len), condition["header"]
        if header is not None:
            clues.append((environ_key(header), header.encode("latin-1"), text))
        elif text.isascii() and not condition["has_query"]:
            clues.append(("PATH_INFO", "path", text))
        if condition["method"]:
            clues.append(("REQUEST_METHOD", "method", condition["method"]))
    return clues


def rules_out_wsgi(environ: Any) -> bool:
    if type(environ) is not dict:
        return False
    prefix = environ.get("SCRIPT_NAME", "")
    is_whole_path = type(prefix) is str and not prefix
    for watcher in [*watchers]:
        for key, _, text in watcher.clues:
            value = environ.get(key, "")
            if type(value) is str and text not in value and (is_whole_path or key != "PATH_INFO"):
                break
        else:
            return False
    return True


def rules_out_asgi(scope: Any) -> bool:
    if type(scope) is not dict:
        return False
    for watcher in [*watchers]:
        for _, key, text in watcher.clues:
            if type(key) is bytes:
                if _lacks_header(scope.get("headers"), key):
                    break
            elif type(value := scope.get(key)) is str and text not in value:
                break
        else:
            return False
    return True


def _lacks_header(headers: Any, name: bytes) -> bool:
    if type(headers) is not list:
        return False
    for pair in headers:
        if type(pair) is not tuple or not pair or type(pair[0]) is not bytes or pair[0] == name:
            return False
    return True
