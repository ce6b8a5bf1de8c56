"""Werkzeug's requests, responses and proxies, which are Flask's too."""

from __future__ import annotations

from _contextvars import ContextVar
from operator import attrgetter

from .. import contents
from ..view import Alias, View, name_of, present, stored
from . import http

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

    from ..view import Renderers


def _request(request: Any) -> View:
    attributes = stored(request)
    environ = attributes["environ"]
    parsed = [each for each in attributes.get("_cached_json", ()) if each is not ...]
    forms = [form for form in [attributes.get("form")] if form is not None and dict.__len__(form)]
    body = http.body_field([*parsed, *forms, attributes.get("_cached_data")][0], http.has_wsgi_body(environ))
    arguments = [("view_args", attributes["view_args"])] if attributes.get("view_args") else []
    url = "?".join([attributes["path"], http.text(attributes["query_string"])])
    return http.request_view(request, attributes["method"], url, lambda: http.wsgi_headers(environ), body + arguments)


def _response(response: Any) -> View:
    attributes = stored(response)
    chunks = attributes["response"]
    body = None if type(chunks) is not list else chunks[0] if len(chunks) == 1 else chunks
    return http.response_view(
        response, attributes["_status_code"], lambda: attributes["headers"], http.body_field(body)
    )


def _headers(headers: Any) -> Alias:
    attributes = stored(headers)
    is_wsgi = "environ" in attributes
    return Alias(http.wsgi_headers(attributes["environ"]) if is_wsgi else http.grouped(attributes["_list"]))


def _proxy(proxy: Any) -> Alias | View:
    """Flask's proxies each read a context variable. Any other would have to be called to be known."""
    attributes = stored(proxy)
    variable, getter = attributes["_LocalProxy__wrapped"], attributes["_get_current_object"]
    if type(variable) is not ContextVar:
        return View(name_of(proxy), "not loaded")
    target = variable.get(None)
    if target is None:
        return View(name_of(proxy), "unbound")
    pick = getter.__closure__[getter.__code__.co_freevars.index("get_name")].cell_contents
    if type(pick) is not attrgetter:
        return Alias(target)
    name, context = pick.__reduce__()[1][0], stored(target)
    found = context.get(name, context.get(f"_{name}"))
    return View(name_of(proxy), "not loaded") if found is None else Alias(found)


def _status(error: object) -> tuple[Any, Any]:
    attributes = stored(error)
    code, text = (attributes.get(name, contents.class_attribute(type(error), name)) for name in ("code", "description"))
    return code, text


def _http_error(error: Any) -> View:
    code, description = _status(error)
    return View(name_of(error), "", present({"code": code, "description": description}, "code", "description"))


def _missing_key_message(error: BaseException, show: Callable[..., str], _: bool) -> str:
    """Outside debug mode its own text leaves the key out."""
    keys = ", ".join(map(show, contents.exception_field(error, "args")))
    return f"400 Bad Request: KeyError: {keys}"


RENDERERS: Renderers = {
    "Request": _request,
    "Response": _response,
    "Headers": _headers,
    "LocalProxy": _proxy,
    "HTTPException": _http_error,
}
MESSAGES = {"BadRequestKeyError": _missing_key_message}
