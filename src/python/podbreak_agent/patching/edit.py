"""Compares two versions of a file, and refuses each difference that has had its effect already, at import."""

from __future__ import annotations

import _ast

from .. import lines, source
from .refusal import Refusal
from .syntax import (
    DEFINITIONS,
    FUNCTIONS,
    IMPORTS,
    executed,
    first_line,
    is_main_block,
    last_name,
    names_bound,
    names_read,
    shape,
)

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from typing import Any

    from .version import Key, Version

# Decorators that only wrap what they are given. Any other may register it, as a route's does.
PLAIN_DECORATORS = {
    *("staticmethod", "classmethod", "property", "wraps", "dataclass"),
    *("contextmanager", "asynccontextmanager", "cache", "lru_cache"),
}
KINDS = {0: "a plain function", lines.CO_GENERATOR: "a generator", lines.CO_COROUTINE: "a coroutine"}


class Edit:
    """The differences between two versions. Creating one changes nothing, and may raise a Refusal."""

    def __init__(self, old: Version, new: Version, is_main: bool) -> None:
        self.old, self.new, self._is_main = old, new, is_main
        # The statements to run, each with the path of its class, such as `Cart.`, which is empty at the top level.
        self.additions: list[tuple[str, Any]] = []
        self._compare(old.tree.body, new.tree.body, "", 1)
        both = [key for key in new.nodes if key in old.nodes]
        self.with_new_signature = [key for key in both if _signature(old.nodes[key]) != _signature(new.nodes[key])]
        self.changed = [key for key in both if key in self.with_new_signature or self._has_new_body(key)]
        for key in both:
            if key not in new.inner and (reason := self.why_incompatible(key)):
                raise Refusal(new.nodes[key].lineno, reason)
        for key in self.changed:
            self._compare_inner(key)

    def why_incompatible(self, key: Key) -> str | None:
        """Why a function that was made from the old code cannot take the new."""
        name, old, new = key[0], self.old.codes.get(key), self.new.codes.get(key)
        if old is None:
            return None
        if new is None or _count(self.old, name) != _count(self.new, name):
            return f"A function named {name} was added or removed, and one that was made earlier is in use."
        was, now = (KINDS.get(each.co_flags & lines.CO_RESUMABLE, "an asynchronous generator") for each in (old, new))
        if was != now:
            return f"{name} would change from {was} to {now}, and its callers would not."
        if old.co_freevars != new.co_freevars:
            moved = ", ".join(sorted({*old.co_freevars} ^ {*new.co_freevars})).replace("__class__", "super()")
            return f"The closure variables of {name} changed ({moved}), and a function keeps those it was made with."
        if key in self.new.inner and key in self.with_new_signature:
            return f"The signature of {name} changed, and one that was made earlier is in use."
        return None

    def _has_new_body(self, key: Key) -> bool:
        return shape(self.old.nodes[key].body) != shape(self.new.nodes[key].body)

    def _compare(self, old: list[Any], new: list[Any], path: str, line: int) -> None:
        """Compares two blocks. `line` is where a removal is reported if the new block is empty."""
        earlier: dict[object, list[Any]] = {}
        for node in self._meaningful(old):
            earlier.setdefault(_identity(node), []).append(node)
        latest = 0
        for node in self._meaningful(new):
            was = (earlier.get(_identity(node)) or [None]).pop(0)
            if was is None:
                self._add(path, node)
            elif isinstance(node, DEFINITIONS):
                self._compare_definitions(was, node, path)
            if was and _has_order(node, path):
                if was.lineno < latest:
                    raise Refusal(first_line(node), "The order of these statements changed, and they have run already.")
                latest = was.lineno
        rebound = {name for added_to, node in self.additions if added_to == path for name in names_bound(node)}
        for node in (node for nodes in earlier.values() for node in nodes):
            self._remove(path, node, rebound, _line_after(node, old, new, line))

    def _meaningful(self, statements: list[Any]) -> Iterator[Any]:
        """The statements to compare. Imports are split by name, and those that never ran or do nothing are left out."""
        for node in statements:
            is_text = isinstance(node, _ast.Expr) and isinstance(node.value, _ast.Constant)
            is_typing = isinstance(node, _ast.If) and last_name(node.test) == "TYPE_CHECKING"
            never_ran = (is_typing or (is_main_block(node) and not self._is_main)) and not node.orelse
            if isinstance(node, IMPORTS):
                yield from (type(node)(**{**vars(node), "names": [alias]}) for alias in node.names)
            elif not (is_text or never_ran or isinstance(node, _ast.Pass)):
                yield node

    def _compare_definitions(self, was: Any, node: Any, path: str) -> None:
        name = path + node.name
        if shape(was.decorator_list) != shape(node.decorator_list):
            raise Refusal(first_line(node), f"The decorators of {name} changed, and they ran at import.")
        if isinstance(node, _ast.ClassDef):
            if shape([*was.bases, *was.keywords]) != shape([*node.bases, *node.keywords]):
                raise Refusal(node.lineno, f"The bases of {name} changed, and the class was made at import.")
            self._compare(was.body, node.body, f"{name}.", node.lineno)

    def _add(self, path: str, node: Any) -> None:
        if path and not isinstance(node, FUNCTIONS):
            raise Refusal(node.lineno, f"The fields of {path[:-1]} changed, and the class was made at import.")
        if not names_bound(node):
            raise Refusal(node.lineno, "This statement is new or changed, and has its effect only at import.")
        for each in executed([node]):
            if isinstance(each, DEFINITIONS) and (decorator := _registering(each)):
                raise Refusal(
                    first_line(each), f"{each.name} is new, and @{decorator} may register it, as for a route."
                )
        self.additions.append((path, node))

    def _remove(self, path: str, node: Any, rebound: set[str], line: int) -> None:
        """A removed name stays in the process for calls that are under way, so a removal that matters is refused."""
        names = names_bound(node)
        if path or not names or isinstance(node, _ast.ClassDef) or getattr(node, "decorator_list", None):
            what = path + names[0] if names else f"The statement that was on line {node.lineno}"
            raise Refusal(line, f"{what} was removed, which would not undo what it did at import.")
        still_bound = rebound.union(*map(names_bound, executed(self.new.tree.body)))
        used = {name for code in lines.nested(self.new.module) for name in code.co_names}
        for name in (used & set(names)) - still_bound:
            for each in source.walk(self.new.tree):
                if name in names_read([each]):
                    raise Refusal(each.lineno, f"{name} was removed, and is still used here.")

    def _compare_inner(self, key: Key) -> None:
        """Refuses a change in how a function, such as an application factory, registers its inner functions."""
        node = self.new.nodes[key]
        was, now = (_registrations(each.body) for each in (self.old.nodes[key], node))
        for name, *_ in was.keys() ^ now.keys():
            line = next((line for each, line in now.items() if each not in was), node.lineno)
            raise Refusal(line, f"{key[0]} registers {name} in another way now, and may have run already.")


def _identity(node: Any) -> object:
    return (isinstance(node, FUNCTIONS), node.name) if isinstance(node, DEFINITIONS) else shape(node)


def _signature(function: Any) -> object:
    return shape([function.args, function.returns])


def _count(version: Version, name: str) -> int:
    return sum(each == name for each, _ in version.nodes)


def _registering(definition: Any) -> str | None:
    names = (last_name(each) or "it" for each in definition.decorator_list)
    return next((name for name in names if name not in PLAIN_DECORATORS), None)


def _registrations(body: list[Any]) -> dict[tuple[str, object, object], int]:
    found = (each for each in executed(body) if isinstance(each, FUNCTIONS) and _registering(each))
    return {(each.name, shape(each.decorator_list), _signature(each)): first_line(each) for each in found}


def _has_order(node: Any, path: str) -> bool:
    """Whether the statement's position matters, as it does for a route or a dataclass's field."""
    if isinstance(node, DEFINITIONS):
        return _registering(node) is not None
    return bool(path) or not names_bound(node)


def _line_after(removed: Any, old: list[Any], new: list[Any], start: int) -> int:
    """The line of the new text that follows the place of a statement that has gone."""
    lines_now = {_identity(node): first_line(node) for node in reversed(new)}
    later = (_identity(node) for node in old if node.lineno > removed.lineno)
    return next((lines_now[each] for each in later if each in lines_now), new[-1].end_lineno if new else start)
