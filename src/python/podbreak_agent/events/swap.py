"""Recompiles a file with a call in front of some statements, and gives the loaded functions that code.

The new code holds only names and numbers, so it can be pickled and marshalled. It finds its probe on `sys`, and does
nothing where there is none: in another process, or after the probe has gone.
"""

from __future__ import annotations

import _ast
import sys
from collections import Counter
from itertools import count

from .. import heap, lines, native, shipped, source

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from types import CodeType, FunctionType
    from typing import Any

ATTRIBUTE = "_podbreak_probes"  # on `sys`: {key: function}
PROBE = "__import__('sys').__dict__.get({attribute!r}, {{}}).get({key!r}, ().__class__)()"

_numbers = count()


class Swap:
    def __init__(self, file: str, probes: dict[int, Callable[[], None]]) -> None:
        self._file, self._lines = file, probes.keys()
        prefix = f"{id(_numbers):x}-{next(_numbers)}"  # no other release or earlier swap has the same
        self._keys = {line: f"{prefix}-{line}" for line in probes}
        self._probes = {self._keys[line]: probe for line, probe in probes.items()}
        self._probed: dict[CodeType, CodeType] = {}  # by the plain code; code objects compare by content
        self._originals: dict[int, CodeType] = {}  # the loaded code that was replaced, by identity
        self._functions: list[FunctionType] = []

    def prepare(self) -> bool:
        """Compiles the new code. False if a line is in no function, or if the source is missing or not what runs."""
        if shipped.is_compiled(shipped.place_of(self._file)):
            return False
        functions = heap.functions_of(self._file) or heap.functions_of(self._file, far=True)
        if not functions:
            return False
        name = functions[0].__code__.co_filename
        text = source.read(self._file)
        tree = source.parse(text, name, "exec")
        if not all(_insert_probe(tree, line, key) for line, key in self._keys.items()):
            return False
        old, new = (list(lines.nested(source.compile_quietly(each, name, "exec"))) for each in (text, tree))
        self._probed = {plain: probed for plain, probed in zip(old, new) if plain != probed}
        return len(old) == len(new)

    def apply(self, far: bool) -> None:
        """Gives the new code to the functions that match the file exactly. With `far`, all modules are searched."""
        vars(sys).setdefault(ATTRIBUTE, {}).update(self._probes)
        for function in heap.functions_of(self._file, far):
            if probed := self._probed.get(function.__code__):
                changed = (code for code in lines.nested(function.__code__) if code in self._probed)
                self._originals.update((id(code), code) for code in changed)
                self._functions.append(function)
                function.__code__ = probed

    def is_complete(self) -> bool:
        """Whether reference counts show that no function or long-running call still uses the old code of a line."""
        holders = self._known_holders()
        reached: set[int] = set()
        for key in self._originals:
            watched = lines.lines_of(self._originals[key]) & self._lines
            reached |= watched
            # Besides the holders, `_originals` and this call refer to it.
            if watched and sys.getrefcount(self._originals[key]) > holders[key] + 2:
                return False
        return reached == self._lines

    def undo(self) -> None:
        """Restores the old code.

        A closure that was made meanwhile and is not reachable from the module keeps the new.
        """
        for key in self._probes:
            vars(sys).get(ATTRIBUTE, {}).pop(key, None)
        originals = {id(self._probed[code]): code for code in self._originals.values()}
        has_closures = any(len(list(lines.nested(code))) > 1 for code in originals.values())
        for function in (*self._functions, *(heap.functions_of(self._file) if has_closures else ())):
            function.__code__ = originals.get(id(function.__code__), function.__code__)
        self._functions, self._originals, self._probed = [], {}, {}

    def _known_holders(self) -> Counter[int]:
        """Counts the harmless references to each code object: from its enclosing code, and from calls that will soon
        end.

        A call that loops over a watched line is not expected to end.
        """
        calls = [code for stack in native.service_stacks().values() for code, _ in stack]
        outer = {id(code): code for top in (*calls, *self._originals.values()) for code in lines.nested(top)}
        passing = (code for code in calls if id(code) in self._originals and not self._loops_over_line(code))
        return Counter(map(id, (*passing, *(constant for code in outer.values() for constant in code.co_consts))))

    def _loops_over_line(self, code: CodeType) -> bool:
        return not lines.lines_in_loops(code).isdisjoint(self._lines)


def _insert_probe(tree: Any, line: int, key: str) -> bool:
    """Inserts the call before the statement that starts on the line, and returns whether it could.

    A loop's header runs on each iteration, and other lines are in the middle of a statement, so neither can be probed
    this way.
    """
    for node in source.walk(tree):
        for field in ("body", "orelse", "finalbody"):
            block = getattr(node, field, None)
            for index, statement in enumerate(block if isinstance(block, list) else ()):
                if statement.lineno == line:
                    if isinstance(statement, (_ast.For, _ast.AsyncFor, _ast.While)):
                        return False
                    (call,) = source.parse(PROBE.format(attribute=ATTRIBUTE, key=key), "<probe>", "exec").body
                    for part in filter(lambda each: each._attributes, source.walk(call)):
                        part.lineno = part.end_lineno = line
                        part.col_offset = part.end_col_offset = statement.col_offset
                    block.insert(index, call)  # type: ignore[union-attr]
                    return True
    return False
