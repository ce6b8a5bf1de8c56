"""The one shape that every library's requests and responses are shown in."""

from __future__ import annotations

from itertools import islice
from urllib.parse import parse_qsl

from ..view import NOT_READ, View, name_of

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable, Sequence
    from typing import Any

    from ..view import Field

MAX_QUERY_CHARS = 4000
MAX_HEADERS = 100


def request_view(
    request: object, method: str, url: str, headers: Callable[[], object], fields: Sequence[Field] = ()
) -> View:
    """`url` may be only a path. Its query becomes a field, so that each parameter is masked by its name."""
    path, _, query = url.partition("?")
    parameters = grouped(parse_qsl(query, keep_blank_values=True)) if 0 < len(query) <= MAX_QUERY_CHARS else query
    shown = [("query", parameters), *fields] if query else fields
    empty: list[Field] = [] if query else [("query", {})]
    return View(
        name_of(request),
        " ".join([method, path]),
        shown,
        lambda: [("method", method), ("path", path), *empty, ("headers", headers())],
    )


def response_view(response: object, status: int, headers: Callable[[], object], fields: Sequence[Field]) -> View:
    return View(name_of(response), int.__repr__(status), fields, lambda: [("headers", headers())])


def body_field(body: object, is_expected: bool = True) -> list[Field]:
    """`body` is None if nothing has read it. Reading it here would take it from the service."""
    if body is None:
        return [("body", NOT_READ)] if is_expected else []
    return [] if type(body) is bytes and not body else [("body", body)]


def grouped(pairs: Iterable[Any]) -> dict[str, object]:
    """Pairs as a dictionary, in which a name that comes again has a list."""
    lists: dict[str, list[str]] = {}
    for name, value in islice(pairs, MAX_HEADERS):
        lists.setdefault(text(name), []).append(text(value))
    return {name: values[0] if len(values) == 1 else values for name, values in lists.items()}


def wsgi_headers(environ: dict[str, Any]) -> dict[str, object]:
    return {
        name.removeprefix("HTTP_").replace("_", "-").title(): value
        for name, value in list(dict.items(environ))
        if name.startswith(("HTTP_", "CONTENT_"))
    }


def has_wsgi_body(environ: dict[str, Any]) -> bool:
    return dict.get(environ, "CONTENT_LENGTH") not in (None, "", "0") or "HTTP_TRANSFER_ENCODING" in dict.keys(environ)


def text(value: Any) -> str:
    return bytes.decode(value, "latin-1") if issubclass(type(value), bytes) else str.__str__(value)
