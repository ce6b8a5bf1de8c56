"""A user's expression that runs each time the service passes, as a condition or in a logpoint."""

from __future__ import annotations

import _ast
from itertools import chain, islice

from .. import frame_locals, lines, source
from ..errors import AgentError
from .interruption import Interrupted

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from types import FrameType
    from typing import Any, NoReturn

MAX_ITEMS = 200_000
# These take items in a C loop, which holds the GIL and cannot be interrupted.
CONSUMERS = {"all", "any", "dict", "frozenset", "list", "max", "min", "set", "sorted", "sum", "tuple"}
# With these, an expression can reach variables that it does not name.
REFLECTIVE = {"dir", "eval", "exec", "globals", "locals", "vars"}
LITERALS = (_ast.Constant, _ast.Tuple, _ast.List, _ast.Set)


def _exit(code: object = None) -> NoReturn:
    raise SystemExit(code)


# Python's own would close the service's input, and drop any exception that a signal handler raises meanwhile.
EXITS = {"exit": _exit, "quit": _exit}


class Expression:
    """Evaluated on a copy of the variables, so `:=` changes nothing.

    Bad text raises one of `COMPILE_ERRORS`, and text that awaits raises an `AgentError`.
    """

    def __init__(self, text: str, name: str) -> None:
        tree = source.parse(text.strip(), name, "eval")
        _bound_iterations(tree)
        self._code = source.compile_quietly(tree, name, "eval", _ast.PyCF_ALLOW_TOP_LEVEL_AWAIT)
        if self._code.co_flags & lines.CO_COROUTINE:
            raise AgentError(
                "INVALID_ARGUMENT",
                "An expression that runs as the service passes cannot await.",
                "Stop there with a breakpoint, and await it at the stop.",
            )
        names = {each for code in lines.nested(self._code) for each in code.co_names}
        self._names = None if names & REFLECTIVE else tuple(names)
        self._exits = {name: EXITS[name] for name in names & EXITS.keys()}

    def value(self, frame: FrameType, more: dict[str, object] | None = None) -> object:
        names, module = self._names, frame.f_globals
        namespace = {**module} if names is None else {name: module[name] for name in names if name in module}
        namespace = {**self._exits, **namespace} if self._exits else namespace
        namespace.update(frame_locals.variables(frame, names))
        namespace.update(
            more or (), __builtins__=frame.f_builtins, __bounded__=_bounded, __bounded_search__=_bounded_search
        )
        return eval(self._code, namespace)


def _bound_iterations(tree: Any) -> None:
    """Limits each iteration in the tree, since an endless iterator would hang the process or fill its memory."""
    for node in list(source.walk(tree)):
        if isinstance(node, _ast.comprehension):
            node.iter = _passed_to("__bounded__", node.iter)
        elif isinstance(node, _ast.Starred) and isinstance(node.ctx, _ast.Load):
            node.value = _passed_to("__bounded__", node.value)
        elif isinstance(node, _ast.Compare) and isinstance(node.ops[-1], (_ast.In, _ast.NotIn)):
            node.comparators[-1] = _passed_to("__bounded_search__", node.comparators[-1])
        elif isinstance(node, _ast.Call) and getattr(node.func, "id", None) in CONSUMERS and len(node.args) == 1:
            node.args[0] = _passed_to("__bounded__", node.args[0])


def _passed_to(function: str, node: Any) -> Any:
    if isinstance(node, (*LITERALS, _ast.Starred)):
        return node
    place = {name: getattr(node, name) for name in node._attributes}
    return _ast.Call(_ast.Name(function, _ast.Load(), **place), [node], [], **place)


def _bounded(items: Any) -> Any:
    return _bounded_search(iter(items) if type(items) is range else items)


def _bounded_search(items: Any) -> Any:
    """Limits an iterator. A container is returned as it is, since it is finite and may have a fast `in`."""
    return chain(islice(items, MAX_ITEMS), _refuse_more(items)) if hasattr(type(items), "__next__") else items


def _refuse_more(items: Iterator[object]) -> Iterator[object]:
    for _ in items:
        raise Interrupted(f"one pass took more than {MAX_ITEMS:,} items from an iterator, and was interrupted")
    yield from ()
