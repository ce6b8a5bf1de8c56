"""SQLAlchemy's statements, in the words that build them. Compiling their SQL would run the column types' own code."""

from __future__ import annotations

from types import BuiltinFunctionType, FunctionType

from .. import contents
from ..expressions import mentions_secret
from ..view import MORE, Text, View, base_named, first, name_of, stored

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from ..view import Field, Renderers

MAX_PARTS = 12
MAX_DEPTH = 4
CLAUSES = {
    "_where_criteria": "where",
    "_group_by_clauses": "group_by",
    "_having_criteria": "having",
    "_order_by_clauses": "order_by",
}
CONSTANTS = {"Null": "None", "True_": "True", "False_": "False"}


def _is(element: object, name: str) -> bool:
    return base_named(element, "sqlalchemy", name) is not None


def _operator_name(operator: Any) -> str:
    """The operator's name, such as `eq` or `ilike`."""
    return operator.__name__.removesuffix("_op") if type(operator) in (FunctionType, BuiltinFunctionType) else "op"


def _name(element: Any, depth: int = MAX_DEPTH) -> str:
    """A table, a column, or a function or an ordering of columns. It has no value in it, so it needs no mask."""
    attributes = stored(element)
    name = contents.text_of(attributes.get("name"), 100)
    if depth == 0:
        return "..."
    if _is(element, "ColumnClause") and name:
        table = contents.text_of(stored(attributes.get("table")).get("name"), 100)
        return f"{table}.{name}" if table and "%" not in table else name
    if _is(element, "TableClause") and name:
        return name
    if _is(element, "FunctionElement"):
        given = stored(stored(attributes["clause_expr"])["element"])["clauses"]
        arguments = [_name(each, depth - 1) for each in given[:MAX_PARTS]] + ["..."] * (len(given) > MAX_PARTS)
        name = name or contents.text_of(contents.class_attribute(type(element), "name"), 100) or name_of(element)
        return f"{name}({', '.join(arguments)})"
    if _is(element, "UnaryExpression"):
        operator = attributes.get("modifier") or attributes.get("operator")
        return f"{_operator_name(operator)}({_name(attributes['element'], depth - 1)})"
    inner = attributes.get("element", attributes.get("_element"))
    return f"<{name_of(element)}>" if inner is None else _name(inner, depth - 1)


def _operand(element: Any, depth: int = MAX_DEPTH) -> object:
    attributes = stored(element)
    if depth == 0:
        return MORE
    if _is(element, "BindParameter"):
        is_given = attributes.get("callable") is None and not attributes.get("required")
        return attributes["value"] if is_given else Text("<bound later>", is_data=False)
    if _is(element, "Grouping") or _is(element, "Cast"):
        return _operand(attributes.get("element", attributes.get("clause")), depth - 1)
    if _is(element, "BinaryExpression"):
        left, right = _name(attributes["left"]), _operand(attributes["right"], depth - 1)
        label = "value" if mentions_secret(left, "") else ""  # only a field with a name can be masked
        return View(f"{left}.{_operator_name(attributes['operator'])}", "", [(label, right)], secrets=["value"])
    if "clauses" in attributes and "operator" in attributes:
        return View(_operator_name(attributes["operator"]), "", _fields("", attributes["clauses"], depth - 1))
    return Text(CONSTANTS.get(name_of(element)) or _name(element), is_data=False)


def _fields(label: str, elements: Any, depth: int = MAX_DEPTH) -> list[Field]:
    operands = first([_operand(each, depth) for each in elements[:MAX_PARTS]], len(elements))
    return [("" if each is MORE else label, each) for each in operands]


def _statement(statement: Any) -> View:
    attributes = stored(statement)
    subjects = [attributes["table"]] if "table" in attributes else attributes["_raw_columns"]
    fields = _fields("", subjects) + _fields("select_from", attributes.get("_from_obj", ()))
    fields += _fields("join", [target for target, *_ in attributes.get("_setup_joins", ())])
    for stored_as, label in CLAUSES.items():
        fields += _fields(label, attributes.get(stored_as, ()))
    for label in ("limit", "offset"):
        if (clause := attributes.get(f"_{label}_clause")) is not None:
            fields.append((label, _operand(clause)))
    if values := attributes.get("_values"):
        named = {key if type(key) is str else _name(key): _operand(value) for key, value in values.items()}
        fields.append(("values", named))
    return View(name_of(statement), "", fields)


def _condition(condition: Any) -> View | None:
    shown = _operand(condition)
    return shown if type(shown) is View else None


def _ordering(element: Any) -> View | None:
    """Such as `desc(orders.total)`. Any other unary expression is shown by what it stores."""
    attributes = stored(element)
    modifier = attributes.get("modifier")
    return modifier and View(_operator_name(modifier), "", [("", _operand(attributes["element"]))])


STATEMENTS: Renderers = {
    **dict.fromkeys(("Select", "Insert", "Update", "Delete"), _statement),
    "UnaryExpression": _ordering,
    **dict.fromkeys(("BinaryExpression", "BooleanClauseList"), _condition),
}
