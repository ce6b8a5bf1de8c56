"""Django REST framework's requests, serializers and fields. Its responses are Django's."""

from __future__ import annotations

from ..view import NOT_LOADED, View, name_of, present, stored
from . import django, http

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from ..view import Renderers


def _request(request: Any) -> View:
    attributes = stored(request)
    inner, data = attributes["_request"], attributes["_full_data"]
    is_parsed = type(data) is not type  # until then it is the class `Empty`
    body = http.body_field(data if is_parsed else stored(inner).get("_body")) if django.has_body(inner) else []
    return django.request_view(request, inner, [*body, ("user", attributes.get("_user", NOT_LOADED))])


def _serializer(serializer: Any) -> View:
    attributes = stored(serializer)
    names = ("field_name", "_errors", "initial_data", "_validated_data", "instance")
    return View(name_of(serializer), "", present(attributes, *names))


RENDERERS: Renderers = {
    "Request": _request,
    "BaseSerializer": _serializer,
    "Field": lambda field: View(name_of(field), "", present(stored(field), "field_name", "required")),
}
