"""One text of a file, compiled, with its functions by name."""

from __future__ import annotations

import sys

from .. import lines, source
from .refusal import Refusal
from .syntax import DEFINITIONS, FUNCTIONS, first_line

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import CodeType
    from typing import Any

    # A function's qualified name, and how many of that name come before it: 1 for a property's setter.
    Key = tuple[str, int]

LINE_TABLE = "co_linetable" if sys.version_info >= (3, 10) else "co_lnotab"


class Version:
    """Text that is not Python raises a Refusal."""

    def __init__(self, text: str | bytes, file: str) -> None:
        self.text, self.file = text, file
        try:
            self.tree = source.parse(text, file, "exec")
            self.module: CodeType = source.compile_quietly(self.tree, file, "exec")
        except (SyntaxError, ValueError) as error:
            message = f"{type(error).__name__}: {getattr(error, 'msg', error)}."
            raise Refusal(getattr(error, "lineno", None) or 1, message) from None
        self.nodes: dict[Key, Any] = {}
        self.inner: set[Key] = set()  # the functions that another one makes, any number of times
        self._collect(self.tree.body, "", False)
        by_place = {place_of(code): code for code in lines.nested(self.module) if code.co_flags & lines.CO_OPTIMIZED}
        self.keys = {(node.name, first_line(node)): key for key, node in self.nodes.items()}
        self.codes = {key: by_place[place] for place, key in self.keys.items() if place in by_place}

    def _collect(self, statements: list[Any], path: str, is_inner: bool) -> None:
        for node in sorted(_definitions(statements), key=first_line):
            name = path + node.name
            if isinstance(node, FUNCTIONS):
                key = next((name, count) for count in range(len(self.nodes) + 1) if (name, count) not in self.nodes)
                self.nodes[key] = node
                self.inner.update([key] if is_inner else ())
            self._collect(node.body, f"{name}.", is_inner or isinstance(node, FUNCTIONS))


def _definitions(statements: list[Any]) -> list[Any]:
    """The functions and classes that one scope defines, also inside its `if`, `try` and the like."""
    found, pending = [], list(statements)
    for node in pending:
        if isinstance(node, DEFINITIONS):
            found.append(node)
        else:
            pending += (
                each
                for block in ("body", "orelse", "finalbody", "handlers", "cases")
                for each in getattr(node, block, ())
            )
    return found


def place_of(code: CodeType) -> tuple[str, int]:
    return code.co_name, code.co_firstlineno


def is_same(one: CodeType, other: CodeType) -> bool:
    """Whether the code and its line numbers are equal. Before Python 3.11, `==` ignores line numbers."""
    pairs = zip(lines.nested(one), lines.nested(other))
    return one == other and all(getattr(a, LINE_TABLE) == getattr(b, LINE_TABLE) for a, b in pairs)
