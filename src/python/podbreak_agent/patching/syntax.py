"""Questions about syntax trees. The `ast` module is not used, since it would load much else into the worker."""

from __future__ import annotations

import _ast

from ..source import children

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Iterator
    from typing import Any

FUNCTIONS = (_ast.FunctionDef, _ast.AsyncFunctionDef)
DEFINITIONS = (*FUNCTIONS, _ast.ClassDef)
IMPORTS = (_ast.Import, _ast.ImportFrom)


def shape(node: Any) -> object:
    """Equal for two nodes, or lists of them, that differ only in layout and in the bodies of the functions in them."""
    if type(node) is list:
        return tuple(map(shape, node))
    if not isinstance(node, _ast.AST):
        return repr(node)
    fields = (name for name in node._fields if name != "body" or not isinstance(node, FUNCTIONS))
    return type(node), *(shape(getattr(node, name, None)) for name in fields)


def executed(nodes: Iterable[Any]) -> Iterator[Any]:
    """The nodes that run when these statements do. Of a function's definition, that is all but its body."""
    pending = list(nodes)
    for node in pending:
        yield node
        if isinstance(node, FUNCTIONS):
            pending += *node.decorator_list, node.args, *filter(None, [node.returns])
        else:
            pending += [node.args] if isinstance(node, _ast.Lambda) else children(node)


def names_read(nodes: Iterable[Any]) -> set[str]:
    return {node.id for node in nodes if isinstance(node, _ast.Name) and isinstance(node.ctx, _ast.Load)}


def names_bound(statement: Any) -> list[str]:
    """The names that a definition, an import or an assignment to plain names binds. Empty for any other statement."""
    if isinstance(statement, DEFINITIONS):
        return [statement.name]
    if isinstance(statement, IMPORTS):
        return [each.asname or each.name.partition(".")[0] for each in statement.names if each.name != "*"]
    if not isinstance(statement, (_ast.Assign, _ast.AnnAssign)):
        return []
    targets = statement.targets if isinstance(statement, _ast.Assign) else [statement.target]
    parts = [part for target in targets for part in getattr(target, "elts", [target])]
    return [part.id for part in parts] if all(isinstance(part, _ast.Name) for part in parts) else []


def last_name(node: Any) -> str:
    """`cache` for `cache`, `functools.cache` and `functools.cache(8)`."""
    return last_name(node.func) if isinstance(node, _ast.Call) else getattr(node, "attr", getattr(node, "id", ""))


def first_line(definition: Any) -> int:
    return int(min(each.lineno for each in (definition, *getattr(definition, "decorator_list", ()))))


def is_main_block(statement: Any) -> bool:
    test = statement.test if isinstance(statement, _ast.If) else None
    return isinstance(test, _ast.Compare) and last_name(test.left) == "__name__" and isinstance(test.ops[0], _ast.Eq)
