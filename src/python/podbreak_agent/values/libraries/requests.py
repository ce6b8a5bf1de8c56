"""The requests and responses of requests."""

from __future__ import annotations

from ..view import Alias, View, present, stored
from . import http

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from ..view import Renderers


def _request(request: Any) -> View:
    attributes = stored(request)
    body = http.body_field(attributes["body"], is_expected=False)
    return http.request_view(request, attributes["method"], attributes["url"], lambda: attributes["headers"], body)


def _response(response: Any) -> View:
    attributes = stored(response)
    content = attributes["_content"]  # False until it is read
    fields = [*present(attributes, "request"), *http.body_field(None if content is False else content)]
    return http.response_view(response, attributes["status_code"], lambda: attributes["headers"], fields)


RENDERERS: Renderers = {
    "PreparedRequest": _request,
    "Response": _response,
    "CaseInsensitiveDict": lambda headers: Alias(dict(stored(headers)["_store"].values())),
}
