"""The requests and responses of httpx."""

from __future__ import annotations

from ..view import Alias, View, name_of, present, stored
from . import http

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from ..view import Renderers


def _address(url: object) -> str:
    """The URL without its credentials."""
    parts = stored(url)["_uri_reference"]
    return str(parts._replace(userinfo=""))


def _request(request: Any) -> View:
    attributes = stored(request)
    url, body = _address(attributes["url"]), http.body_field(attributes.get("_content"))
    return http.request_view(request, attributes["method"], url, lambda: attributes["headers"], body)


def _response(response: Any) -> View:
    attributes = stored(response)
    fields = [*present(attributes, "_request"), *http.body_field(attributes.get("_content"))]
    return http.response_view(response, attributes["status_code"], lambda: attributes["headers"], fields)


RENDERERS: Renderers = {
    "Request": _request,
    "Response": _response,
    "URL": lambda url: View(name_of(url), "", [("", _address(url))]),
    "Headers": lambda headers: Alias(http.grouped((name, value) for name, _, value in stored(headers)["_list"])),
}
