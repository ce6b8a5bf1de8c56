"""Compiles what the user has typed, as Python's own prompt does: a last expression gives the result."""

from __future__ import annotations

import _ast

from . import source
from .lines import CO_COROUTINE

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import CodeType

FILE = "<evaluate>"
LISTS_LOCALS = {"dir", "locals", "vars"}


class TypedCode:
    """Bad text raises one of `COMPILE_ERRORS`."""

    def __init__(self, text: str) -> None:
        tree = source.parse(_dedented(text), FILE, "exec")
        last = tree.body.pop() if tree.body and isinstance(tree.body[-1], _ast.Expr) else None
        self.statements: CodeType | None = _compile(tree, "exec") if tree.body else None
        self.expression: CodeType | None = _compile(_ast.Expression(last.value), "eval") if last else None
        parts = [each for each in (self.statements, self.expression) if each]
        self.awaits = any(each.co_flags & CO_COROUTINE for each in parts)
        self._lists_locals = not self.statements and any(not LISTS_LOCALS.isdisjoint(each.co_names) for each in parts)

    def run(self, namespace: dict[str, object], own: dict[str, object]) -> object:
        """`namespace` has the globals and the locals together, so that comprehensions and lambdas see both."""
        if self.statements:
            exec(self.statements, namespace)
        return eval(self.expression, namespace, own if self._lists_locals else namespace) if self.expression else None

    async def run_awaiting(self, namespace: dict[str, object]) -> object:
        value = None
        for code in filter(None, (self.statements, self.expression)):
            value = await eval(code, namespace) if code.co_flags & CO_COROUTINE else eval(code, namespace)
        return value


def _compile(tree: _ast.AST, mode: str) -> CodeType:
    code: CodeType = source.compile_quietly(tree, FILE, mode, _ast.PyCF_ALLOW_TOP_LEVEL_AWAIT)
    return code


def _dedented(text: str) -> str:
    """A selection in an editor comes with its indentation."""
    lines = text.rstrip().split("\n")
    margin = next((line[: -len(line.lstrip())] for line in lines if line.strip()), "")
    return "\n".join(line.removeprefix(margin) for line in lines)
