"""Django's models, querysets, requests, responses and lazy objects."""

from __future__ import annotations

from .. import contents
from ..names import is_secret_name
from ..view import NOT_LOADED, Alias, Text, View, base_named, counted, name_of, present, public, stored
from . import http

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from ..view import Field, Renderers

MAX_CONDITIONS = 30


def _model(model: Any) -> View:
    """The columns, then annotations, then the relations that were loaded."""
    attributes = stored(model)
    options = contents.class_attribute(type(model), "_meta")
    columns = [(field.attname, attributes.pop(field.attname, NOT_LOADED)) for field in options.concrete_fields]
    related = {**vars(attributes["_state"]).get("fields_cache", {}), **attributes.get("_prefetched_objects_cache", {})}
    return View(name_of(model), "", [*columns, *public(attributes), *related.items()])


def _queryset(queryset: Any) -> View:
    attributes = stored(queryset)
    rows, query = attributes["_result_cache"], stored(attributes["_query"])
    fields: list[Field] = [] if rows is None else [("rows", rows)]
    if query["where"].children:
        fields.append(("filter", _conditions(query["where"], attributes["model"])))
    if pending := attributes.get("_deferred_filter"):  # a related manager adds its filter only when it must
        fields.append(("related_to", pending[2]))
    if query.get("order_by"):
        fields.append(("order_by", query["order_by"]))
    if query.get("low_mark") or query.get("high_mark") is not None:
        fields.append(("slice", (query.get("low_mark", 0), query.get("high_mark"))))
    if query.get("combinator"):
        fields.append((query["combinator"], Text(counted(len(query["combined_queries"]), "part"), is_data=False)))
    state = "not evaluated" if rows is None else counted(list.__len__(rows), "row")
    return View(name_of(queryset), f"{contents.class_name(attributes['model'])}, {state}", fields)


def _conditions(node: Any, model: type) -> View:
    """A WHERE clause as `AND(name__startswith='a', ...)`. Compiling its SQL would run the fields' own code."""
    fields: list[Field] = []
    secrets = []
    for child in node.children[:MAX_CONDITIONS]:
        if base_named(child, "django", "WhereNode"):
            fields.append(("", _conditions(child, model)))
        elif base_named(child, "django", "Lookup"):
            sides, lookup = stored(child), contents.class_attribute(type(child), "lookup_name")
            column = _column(sides["lhs"], model)
            label = column if lookup == "exact" else f"{column}__{lookup}"
            fields.append((label, _operand(sides["rhs"], model)))
            secrets += [label] if is_secret_name(column) else []
        else:
            fields.append(("", _operand(child, model)))
    more = f"{len(node.children)} conditions" if len(node.children) > MAX_CONDITIONS else ""
    name = "Q" if node.connector == "AND" else node.connector
    return View(f"~{name}" if node.negated else name, more, fields, secrets=secrets)


def _column(expression: Any, model: type) -> str:
    attributes = stored(expression)
    if base_named(expression, "django", "Col"):
        field = stored(attributes["target"])
        owner = field["model"]
        is_own = any(cls is owner for cls in contents.ancestry(model))
        return "".join([field["attname"]] if is_own else [contents.class_name(owner), ".", field["attname"]])
    if base_named(expression, "django", "Transform"):
        step = attributes.get("key_name") or contents.class_attribute(type(expression), "lookup_name")
        return "__".join([_column(attributes["source_expressions"][0], model), step or name_of(expression)])
    return f"<{name_of(expression)}>"


def _operand(value: Any, model: type) -> object:
    if base_named(value, "django", "Col"):
        return Text(f"F({_column(value, model)!r})", is_data=False)
    if base_named(value, "django", "BaseExpression") or base_named(value, "django", "NothingNode"):
        return Text(f"<{name_of(value)}>", is_data=False)
    return value


def _manager(manager: Any) -> View:
    attributes = stored(manager)
    return View(name_of(manager), contents.class_name(attributes["model"]), present(attributes, "core_filters"))


def _request(request: Any) -> View:
    attributes = stored(request)
    form = attributes.get("_post")
    has_form = form is not None and dict.__len__(form) > 0
    body = [("body", form)] if has_form else http.body_field(attributes.get("_body"), has_body(request))
    return request_view(request, request, [*body, *present(attributes, "user")])


def has_body(request: object) -> bool:
    return http.has_wsgi_body(stored(request)["META"])


def request_view(shown: object, request: object, fields: list[Field]) -> View:
    """`shown` is the request itself, or a framework's wrapper around it."""
    attributes = stored(request)
    meta = attributes["META"]
    url = "?".join([attributes["path"], dict.get(meta, "QUERY_STRING", "")])
    return http.request_view(shown, attributes["method"], url, lambda: http.wsgi_headers(meta), fields)


def _response(response: Any) -> View:
    attributes = stored(response)
    if attributes.get("_is_rendered", True):
        chunks = attributes.get("_container")
        fields = http.body_field(chunks[0] if chunks and len(chunks) == 1 else chunks)
    else:
        fields = present(attributes, "template_name", "context_data", "data")
    status = attributes.get("status_code") or contents.class_attribute(type(response), "status_code")
    return http.response_view(response, status, lambda: attributes["headers"], fields)


def _lazy_object(lazy: Any) -> Alias | View:
    wrapped = stored(lazy)["_wrapped"]
    return View(name_of(lazy), "not loaded") if type(wrapped) is object else Alias(wrapped)


def _lazy_string(lazy: Any) -> View:
    attributes = stored(lazy)
    arguments = attributes["_args"] if "_args" in attributes else attributes["_proxy____args"]
    return View("lazy", "", [("", each) for each in arguments])


def _form(form: Any) -> View:
    return View(name_of(form), "", present(stored(form), "_errors", "cleaned_data", "data", "instance"))


def _validation_error(error: Any) -> View:
    attributes = stored(error)
    if "message" in attributes:
        return View(name_of(error), "", [("", attributes["message"]), *present(attributes, "code", "params")])
    return View(name_of(error), "", [("", attributes.get("error_dict") or attributes["error_list"])])


def _error_list(errors: Any) -> View:
    """It derives from `list`, and yet keeps its items in `data`."""
    items = stored(errors)["data"]
    fields = [field for each in items for field in [("", _message_of(each)), *_code_of(each)]]
    return View(name_of(errors), "", fields, lambda: [("data", items)])


def _code_of(error: object) -> list[Field]:
    """It still tells what is wrong with a password, whose messages are masked since they may quote it."""
    code = stored(error).get("code") if base_named(error, "django", "ValidationError") else None
    return [("code", Text(code, is_data=False))] if type(code) is str and code.replace("_", "").isalpha() else []


def _message_of(error: object) -> object:
    """An error's untranslated message. An error with parameters is kept whole, since its message lacks them."""
    attributes = stored(error)
    if not base_named(error, "django", "ValidationError") or "message" not in attributes or attributes.get("params"):
        return error
    message = attributes["message"]
    return _lazy_string(message).fields[0][1] if base_named(message, "django", "Promise") else message


RENDERERS: Renderers = {
    "Model": _model,
    "QuerySet": _queryset,
    "BaseManager": _manager,
    "HttpRequest": _request,
    "HttpResponseBase": _response,
    "CaseInsensitiveMapping": lambda headers: Alias(dict(stored(headers)["_store"].values())),
    "LazyObject": _lazy_object,
    "Promise": _lazy_string,
    "BaseForm": _form,
    "ErrorList": _error_list,
    "ValidationError": _validation_error,
}
