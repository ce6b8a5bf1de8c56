"""Recompiles a file with a call in front of some statements, and gives the running functions that code."""

from __future__ import annotations

import ast
import gc
import os
from collections.abc import Iterator
from types import CodeType, FunctionType
from typing import Callable

from .. import lines, process

MARK = "podbreak probe of line "


class Swap:
    def __init__(self, file: str, pairs: list[tuple[CodeType, CodeType]]) -> None:
        self._file, self._pairs = file, pairs

    @staticmethod
    def prepare(file: str, probes: dict[int, Callable[[], None]]) -> Swap | None:
        """None where a swap would miss: the line is in no function, or the file is not what the process has loaded."""
        loaded = {function.__code__ for function in _functions_of(file)}
        if not loaded:
            return None
        name = next(iter(loaded)).co_filename
        tree = ast.parse(lines.read_source(file))
        plain = _compile(tree, name)
        if not all(_insert_probe(tree, line) for line in probes):
            return None
        probed = _fill(_compile(tree, name), {f"{MARK}{line}": probe for line, probe in probes.items()})
        old, new = list(lines.nested(plain)), list(lines.nested(probed))
        pairs = [pair for pair in zip(old, new) if pair[0] != pair[1]]
        reachable = {
            line
            for code, _ in pairs
            if code in loaded
            for inner in lines.nested(code)
            for line in lines.lines_of(inner)
        }
        return Swap(file, pairs) if len(old) == len(new) and reachable >= probes.keys() else None

    def apply(self) -> None:
        """Code objects compare by content, so only a function that matches the file exactly is changed."""
        originals = {function.__code__: function.__code__ for function in _functions_of(self._file)}
        self._pairs = [(originals.get(old, old), new) for old, new in self._pairs]
        self._replace(dict(self._pairs))

    def undo(self) -> None:
        self._replace({new: old for old, new in self._pairs})

    def _replace(self, replacements: dict[CodeType, CodeType]) -> None:
        for function in _functions_of(self._file):
            if code := replacements.get(function.__code__):
                function.__code__ = code


def _functions_of(file: str) -> list[FunctionType]:
    namespaces = [space for name, space in process.loaded_modules().items() if _same_file(name, file)]
    # The collector does not list what gc.freeze() has frozen, so look through the module as well.
    candidates = [*gc.get_referrers(*namespaces), *(found for space in namespaces for found in _members(space))]
    functions = {found for found in candidates if type(found) is FunctionType}
    return [function for function in functions if _same_file(function.__code__.co_filename, file)]


def _members(namespace: dict[str, object]) -> Iterator[object]:
    for value in list(namespace.values()):
        yield value
        if issubclass(type(value), type):
            yield from list(vars(value).values())


def _same_file(name: str, real: str) -> bool:
    return os.path.basename(name) == os.path.basename(real) and os.path.realpath(name) == real


def _compile(tree: ast.Module, name: str) -> CodeType:
    return compile(tree, name, "exec", dont_inherit=True)


def _insert_probe(tree: ast.Module, line: int) -> bool:
    """Puts the call before the statement that starts on the line. A loop's header is reached on each turn, and any
    other line in the middle of a statement, so neither can be probed this way."""
    for node in ast.walk(tree):
        for field in ("body", "orelse", "finalbody"):
            block = getattr(node, field, None)
            for index, statement in enumerate(block if isinstance(block, list) else ()):
                if statement.lineno == line:
                    if isinstance(statement, (ast.For, ast.AsyncFor, ast.While)):
                        return False
                    # A method of the constant, since calling a constant itself draws a SyntaxWarning.
                    call = ast.Expr(
                        ast.Call(ast.Attribute(ast.Constant(f"{MARK}{line}"), "__call__", ast.Load()), [], [])
                    )
                    for part in ast.walk(call):
                        part.lineno = part.end_lineno = line  # type: ignore[attr-defined]
                        part.col_offset = part.end_col_offset = statement.col_offset  # type: ignore[attr-defined]
                    block.insert(index, call)  # type: ignore[union-attr]
                    return True
    return False


def _fill(code: CodeType, probes: dict[str, Callable[[], None]]) -> CodeType:
    """Replaces each mark among the constants with its probe."""

    def filled(constant: object) -> object:
        if isinstance(constant, CodeType):
            return _fill(constant, probes)
        return probes.get(constant, constant) if isinstance(constant, str) else constant

    return code.replace(co_consts=tuple(map(filled, code.co_consts)))
