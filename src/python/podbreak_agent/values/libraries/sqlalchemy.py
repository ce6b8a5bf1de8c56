"""SQLAlchemy's mapped objects, rows, results, sessions and engines."""

from __future__ import annotations

from .. import contents
from ..expressions import MAX_CHARS, mentions_secret
from ..mask import REDACTED
from ..view import NOT_LOADED, Text, View, name_of, present, public, stored
from .sqlalchemy_statements import STATEMENTS

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

    from ..view import Renderers


def mapped_object(row: Any) -> View:
    """The columns and relationships. A commit expires them all, and then only the row's identity is known."""
    attributes = stored(row)
    state = stored(attributes["_sa_instance_state"])
    properties = stored(stored(state["manager"])["mapper"])["_props"]
    kinds = {name: contents.class_attribute(type(each), "strategy_wildcard_key") for name, each in properties.items()}
    names = [name for wanted in ("column", "relationship") for name, kind in kinds.items() if kind == wanted]
    key = state.get("key")
    fields = {name: attributes.get(name, NOT_LOADED) for name in names if key or name in attributes}
    identity = [("identity", key[1])] if key and state.get("expired") else []
    heading = "not saved" if not key else "expired" if identity else "" if state.get("session_id") else "detached"
    return View(name_of(row), heading, [*identity, *fields.items(), *public(attributes, fields)])


def _row(row: Any) -> View:
    """Its base is written in C or Cython, where these two are not slots."""
    parent, values = (contents.class_attribute(type(row), name).__get__(row) for name in ("_parent", "_data"))
    return View(
        name_of(row), "", [(str.__str__(key or ""), each) for key, each in zip(stored(parent)["_keys"], values)]
    )


def _result(result: Any) -> View:
    """Only its columns, since reading a row would take it from the application."""
    keys: Any = stored(stored(result)["_metadata"]).get("_keys")
    columns = [("columns", list(keys))] if type(keys) in (list, tuple) else []
    return View(name_of(result), "", columns + present(stored(result), "rowcount"))


def _attribute(attribute: Any) -> Text:
    """Such as `Order.total`."""
    attributes = stored(attribute)
    return Text(f"{contents.class_name(attributes['class_'])}.{str.__str__(attributes['key'])}", is_data=False)


def _engine(engine: Any) -> View:
    """An AsyncEngine wraps one. The URL is a named tuple, so its password is masked by name."""
    return View(name_of(engine), "", [("url", stored(stored(engine).get("sync_engine", engine))["url"])])


def _session(session: Any) -> View:
    attributes = stored(stored(session).get("sync_session", session))  # an AsyncSession wraps one
    heading = "no transaction" if attributes["_transaction"] is None else "in a transaction"
    pending = [(name, list(attributes[f"_{name}"].values())) for name in ("new", "deleted") if attributes[f"_{name}"]]
    return View(name_of(session), heading, pending)


def _statement_message(error: BaseException, show: Callable[..., str], masked: bool) -> str | None:
    """Parameters by position have no names to be masked by, so a statement that names a secret loses them all."""
    attributes = stored(error)
    statement = attributes["statement"]
    if type(statement) is not str:
        return None
    lines = [contents.exception_field(error, "args")[0], f"[SQL: {statement}]"]
    if attributes["params"] and not attributes.get("hide_parameters"):
        is_secret = masked and mentions_secret(statement[:MAX_CHARS], "")
        lines.append(f"[parameters: {REDACTED if is_secret else show(attributes['params'])}]")
    return "\n".join(lines)


RENDERERS: Renderers = {
    **STATEMENTS,
    "InstrumentedAttribute": _attribute,
    "Result": _result,
    "FilterResult": _result,
    "Engine": _engine,
    "AsyncEngine": _engine,
    "Row": _row,
    "RowMapping": _row,
    "Session": _session,
    "AsyncSession": _session,
    "StatementError": lambda error: View(name_of(error), "", present(stored(error), "orig", "statement")),
}
MESSAGES = {"StatementError": _statement_message}
