"""Which locks a frame holds or is taking, from its source. A lock does not know its holder, nor a frame its locks."""

from __future__ import annotations

import _ast
import dis

from .. import frame_locals, source
from ..errors import AgentError
from ..values.completion import MISSING, attribute, item

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from types import CodeType, FrameType
    from typing import Any

    Named = tuple[str, object]  # an expression, and what it gives

MAX_FILE_BYTES = 100_000  # parsing holds the GIL
ENTERS = {dis.opmap[name] for name in ("SETUP_WITH", "BEFORE_WITH", "BEFORE_ASYNC_WITH") if name in dis.opmap}
LOAD_SPECIAL, ENTER_METHODS = dis.opmap.get("LOAD_SPECIAL"), (0, 2)


class _Use:
    """A `with` or an `acquire()`, which is `taking` its objects on some lines and then `holding` them on others."""

    def __init__(self, named: list[tuple[str, Any]], taking: range, holding: range) -> None:
        self.named, self.taking, self.holding = named, taking, holding


class LockUses:
    def __init__(self) -> None:
        self._by_file: dict[str, list[_Use]] = {}
        self._by_code: dict[int, tuple[CodeType, list[_Use]]] = {}

    def taking(self, frame: FrameType) -> Named | None:
        uses = [use for use in self._in(frame.f_code) if frame.f_lineno in use.taking]
        return _resolved(uses[-1].named[_taken(uses[-1], frame)], frame) if uses else None

    def held(self, frame: FrameType) -> Iterator[Named]:
        line = frame.f_lineno
        for use in self._in(frame.f_code):
            count = len(use.named) if line in use.holding else _taken(use, frame) if line in use.taking else 0
            yield from (_resolved(each, frame) for each in use.named[:count])

    def _in(self, code: CodeType) -> list[_Use]:
        """The uses that may be in this code. Those of an enclosing function are left out."""
        if id(code) not in self._by_code:
            file, has_any = code.co_filename, "acquire" in code.co_names or bool(_entries(code))
            if has_any and file not in self._by_file:
                self._by_file[file] = _uses_in(file)
            uses = self._by_file[file] if has_any else []
            self._by_code[id(code)] = code, [use for use in uses if use.taking.start >= code.co_firstlineno]
        return self._by_code[id(code)][1]


def _uses_in(file: str) -> list[_Use]:
    try:
        text = source.read(file)
        tree = source.parse(text, file, "exec") if len(text) <= MAX_FILE_BYTES else None
    except (AgentError, SyntaxError, ValueError):
        return []
    uses = []
    holding: dict[Any, range] = {}
    for node in source.walk(tree) if tree else ():
        for field in ("body", "orelse", "finalbody"):
            holding.update(_acquired_in(block) if type(block := getattr(node, field, None)) is list else ())
        if isinstance(node, (_ast.With, _ast.AsyncWith)) and (first := node.body[0].lineno) > node.lineno:
            named = [(_text(each.context_expr), each.context_expr) for each in node.items]
            uses.append(_Use(named, range(node.lineno, first), range(first, (node.end_lineno or 0) + 1)))
        elif lock := _object_of(node, "acquire"):
            uses.append(
                _Use([(_text(lock), lock)], range(node.lineno, node.end_lineno + 1), holding.get(node, range(0)))
            )
    return uses


def _acquired_in(block: list[Any]) -> Iterator[tuple[Any, range]]:
    """Each `acquire()` that is a statement, with the lines from there to its `release()` or the end of the block."""
    for index, statement in enumerate(block):
        call = statement.value if isinstance(statement, _ast.Expr) else None
        call = call.value if isinstance(call, _ast.Await) else call
        if lock := _object_of(call, "acquire"):
            later = (node for each in block[index + 1 :] for node in source.walk(each))
            releases = [node.lineno for node in later if _text(_object_of(node, "release")) == _text(lock)]
            yield call, range(statement.end_lineno + 1, min(releases, default=block[-1].end_lineno + 1))


def _object_of(node: Any, method: str) -> Any:
    is_call = isinstance(node, _ast.Call) and isinstance(node.func, _ast.Attribute) and node.func.attr == method
    return node.func.value if is_call else None


def _entries(code: CodeType) -> list[int]:
    """The offset of each instruction that enters a `with`."""
    data = code.co_code
    pairs = enumerate(zip(data[::2], data[1::2]))
    return [2 * at for at, (name, low) in pairs if name in ENTERS or (name == LOAD_SPECIAL and low in ENTER_METHODS)]


def _taken(use: _Use, frame: FrameType) -> int:
    """How many of the objects of `with a, b:` have been entered."""
    if len(use.named) == 1:
        return 0
    start = min(offset for offset, line in dis.findlinestarts(frame.f_code) if line in use.taking)
    begun = sum(start <= offset <= frame.f_lasti for offset in _entries(frame.f_code))
    return min(max(begun, 1), len(use.named)) - 1


def _text(node: Any) -> str:
    if isinstance(node, _ast.Attribute):
        return f"{_text(node.value)}.{node.attr}"
    if isinstance(node, _ast.Subscript):
        return f"{_text(node.value)}[{_text(node.slice)}]"
    return node.id if isinstance(node, _ast.Name) else repr(node.value) if isinstance(node, _ast.Constant) else "?"


def _resolved(named: tuple[str, Any], frame: FrameType) -> Named:
    return named[0], _value(named[1], frame)


def _value(node: Any, frame: FrameType) -> object:
    """Follows only what is stored, so that none of the service's code runs."""
    if isinstance(node, _ast.Name):
        return frame_locals.variables(frame, [node.id]).get(node.id, frame.f_globals.get(node.id, MISSING))
    if isinstance(node, _ast.Attribute):
        return attribute(_value(node.value, frame), node.attr)
    if isinstance(node, _ast.Subscript):
        key: Any = _value(node.slice, frame)
        return item(_value(node.value, frame), key) if type(key) is int or type(key) is str else MISSING
    return node.value if isinstance(node, _ast.Constant) else MISSING
