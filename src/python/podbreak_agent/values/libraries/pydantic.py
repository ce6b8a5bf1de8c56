"""pydantic's models, and the validation errors of pydantic and FastAPI."""

from __future__ import annotations

from .. import contents
from ..names import is_secret_name
from ..plain import holds_secrets, is_plain
from ..view import View, base_named, counted, name_of, package_of, public, stored

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

    from ..view import Renderers

MAX_ERRORS = 200


def _model(model: Any) -> View:
    attributes = stored(model)
    if "_sa_instance_state" in attributes:  # a table of SQLModel's
        from .sqlalchemy import mapped_object

        return mapped_object(model)
    extra = attributes.get("__pydantic_extra__") or {}
    return View(name_of(model), "", [*public(attributes), *dict.items(extra)])


def _errors(error: Any) -> list[dict[str, Any]] | None:
    """Each has `loc` and `msg`, and may have `input`. None if they cannot be had safely."""
    if core := base_named(error, "pydantic_core", "ValidationError"):
        return core.errors(error, include_url=False) if core.error_count(error) <= MAX_ERRORS else None
    attributes = stored(error)
    if "raw_errors" not in attributes:
        return list(attributes["_errors"][:MAX_ERRORS])
    first = base_named(error, "pydantic", "ValidationError")  # version 1 calls `str` on each error inside
    return first.errors(error) if _wraps_plain_errors(attributes["raw_errors"]) else None


def _wraps_plain_errors(wrappers: Any) -> bool:
    if type(wrappers) in (list, tuple):
        return len(wrappers) <= MAX_ERRORS and all(map(_wraps_plain_errors, wrappers))
    inner = stored(wrappers)["exc"]
    attributes = stored(inner)
    if "raw_errors" in attributes:
        return _wraps_plain_errors(attributes["raw_errors"])
    return is_plain(attributes if package_of(type(inner)) == "pydantic" else inner)


def _is_secret(error: dict[str, Any]) -> bool:
    return any(type(part) is str and is_secret_name(part) for part in error["loc"])


def _place(error: dict[str, Any]) -> str:
    return ".".join(str(part) if type(part) in (str, int) else "?" for part in error["loc"])


def _validation_error(error: Any) -> View | None:
    errors = _errors(error)
    if errors is None:
        return None
    return View(name_of(error), "", [("", {"at": _place(each), "msg": each["msg"]}) for each in errors])


def _message(error: BaseException, show: Callable[..., str], masked: bool) -> str | None:
    """The library's own text quotes each input, by its `repr`. Where that is not safe, the agent renders them."""
    errors = _errors(error)
    if errors is None:
        core = base_named(error, "pydantic_core", "ValidationError")
        return counted(core.error_count(error), "validation error") if core else None
    inputs = [each.get("input") for each in errors]
    has_secret = masked and (any(map(_is_secret, errors)) or holds_secrets(inputs))
    if not has_secret and is_plain(inputs) and is_plain([each.get("ctx") for each in errors]):
        owner = contents.defining_class(error, "__str__")
        if contents.class_module(owner).startswith(("pydantic", "fastapi")):
            return str(error)
    lines = [counted(len(errors), "validation error")]
    for each in errors:
        given = f", input_value={show(each['input'], _is_secret(each))}" if "input" in each else ""
        lines += [_place(each), "".join(["  ", each["msg"], " [type=", each["type"], given, "]"])]
    return "\n".join(lines)


ERRORS = ("ValidationError", "ValidationException")
RENDERERS: Renderers = {"BaseModel": _model, **dict.fromkeys(ERRORS, _validation_error)}
MESSAGES = dict.fromkeys(ERRORS, _message)
