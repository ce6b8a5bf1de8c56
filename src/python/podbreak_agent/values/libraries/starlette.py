"""Starlette's requests and responses, which are FastAPI's too."""

from __future__ import annotations

from ..view import Alias, View, name_of, present, stored
from . import http

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from ..view import Renderers


def _connection(connection: Any) -> View:
    attributes = stored(connection)
    scope = dict(dict.items(attributes["scope"]))
    headers = http.grouped(scope["headers"])
    has_body = headers.get("content-length", "0") != "0" or "transfer-encoding" in headers
    body = next((attributes[name] for name in ("_json", "_form", "_body") if attributes.get(name) is not None), None)
    more = [(name, scope[name]) for name in ("path_params", "state") if type(scope.get(name)) is dict and scope[name]]
    url = "?".join([scope["path"], http.text(scope.get("query_string", b""))])
    fields = [*http.body_field(body, has_body), *present(scope, "user"), *more]
    return http.request_view(connection, scope.get("method", "WebSocket"), url, lambda: headers, fields)


def _response(response: Any) -> View:
    attributes = stored(response)
    body = http.body_field(attributes.get("body"))
    return http.response_view(
        response, attributes["status_code"], lambda: http.grouped(attributes["raw_headers"]), body
    )


def _multi_dict(values: Any) -> Alias:
    attributes = stored(values)
    has_repeats = len(attributes["_list"]) > len(attributes["_dict"])
    return Alias(attributes["_list" if has_repeats else "_dict"])


RENDERERS: Renderers = {
    "HTTPConnection": _connection,
    "Response": _response,
    "Headers": lambda headers: Alias(http.grouped(stored(headers)["_list"])),
    "ImmutableMultiDict": _multi_dict,
    "URL": lambda url: View(name_of(url), "", [("", stored(url)["_url"])]),
    "State": lambda state: View(name_of(state), "", list(stored(state)["_state"].items())),
    "HTTPException": lambda error: View(name_of(error), "", present(stored(error), "status_code", "detail")),
}
