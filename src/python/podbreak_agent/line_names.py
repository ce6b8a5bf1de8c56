"""The variables that one line of a frame reads, from its bytecode. `dis` would take longer than the whole capture."""

from __future__ import annotations

import dis
import sys
from types import CodeType, ModuleType

from .values.completion import MISSING, attribute
from .values.leaves import NOT_DATA
from .values.view import base_named

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from types import FrameType

MAX_STATEMENT_LINES = 10
MAX_GLOBALS = 12
# After one of these, the instructions between two of a line's are other statements'. CPython comes back to a line to
# leave its block, to test its loop's condition, and to clean up after its `await`.
STARTS_BLOCK = ("FOR_ITER", "GET_ANEXT", "SETUP_WITH", "BEFORE_WITH", "BEFORE_ASYNC_WITH", "LOAD_SPECIAL")
WRITES = ("STORE_FAST", "STORE_FAST_STORE_FAST", "STORE_DEREF", "DELETE_FAST", "DELETE_DEREF")
ENDS_STATEMENT = (*STARTS_BLOCK, "STORE_", "POP_", "RETURN_", "RAISE_")


class LineNames:
    """`globals` has each as it is written, with the attributes that follow it: `["settings", "DEBUG"]`.

    `locals` are those that the line reads, and `touched` adds those that it assigns or deletes.
    """

    def __init__(self, code: CodeType, line: int, instructions: Iterator[tuple[str, int]] | None = None) -> None:
        self.locals: set[str] = set()
        self.touched: set[str] = set()
        self.globals: list[list[str]] = []
        self._read(code, instructions or _instructions(code, line))
        self.touched |= self.locals

    def _read(self, code: CodeType, instructions: Iterator[tuple[str, int]]) -> None:
        path: list[str] | None = None
        for operation, argument in instructions:
            if operation in ("LOAD_ATTR", "LOAD_METHOD") and path:
                path.append(code.co_names[argument >> (sys.version_info >= (3, 12))])
                continue
            path = None
            if operation in ("LOAD_GLOBAL", "LOAD_NAME"):
                path = [code.co_names[argument >> (operation == "LOAD_GLOBAL" and sys.version_info >= (3, 11))]]
                self.globals.append(path)
                self.locals.update(path if operation == "LOAD_NAME" else ())
            elif "LOAD_FAST" in operation or operation in ("LOAD_DEREF", "LOAD_CLOSURE") or operation in WRITES:
                slots = divmod(argument, 16) if operation.count("FAST") == 2 else (argument,)
                names = self.touched if operation in WRITES else self.locals
                names.update(_variable(code, slot, "FAST" in operation) for slot in slots)
            elif operation == "STORE_GLOBAL":
                self.globals.append([code.co_names[argument]])
            elif operation == "LOAD_CONST" and type(inner := code.co_consts[argument]) is CodeType:
                if inner.co_name.startswith("<"):  # a comprehension or a lambda
                    self._read(inner, decoded(inner.co_code))

    def global_values(self, frame: FrameType) -> list[tuple[str, object]]:
        """The data among the module's globals. A module, a class or Django's settings is followed to what is read."""
        found: dict[str, object] = {}
        for name, *attributes in self.globals:
            value = frame.f_globals.get(name, MISSING)
            for each in attributes:
                if not (issubclass(type(value), (type, ModuleType)) or base_named(value, "django", "LazySettings")):
                    break
                name, value = f"{name}.{each}", attribute(value, each)
            if value is not MISSING and not issubclass(type(value), NOT_DATA) and len(found) < MAX_GLOBALS:
                found[name] = value
        return list(found.items())


def _instructions(code: CodeType, line: int) -> Iterator[tuple[str, int]]:
    """Those of the line, and of the lines that continue it. CPython ends a statement back on its first line."""
    data = code.co_code
    starts = [*dis.findlinestarts(code), (len(data), None)]
    own = [index for index, (_, each) in enumerate(starts) if each == line]
    has_ended = False
    for index in range(own[0], own[-1] + 1) if own else ():
        (start, each), (end, _) = starts[index : index + 2]
        if each == line or (not has_ended and each and line < each < line + MAX_STATEMENT_LINES):
            instructions = list(decoded(data[start:end]))
            ends = ENDS_STATEMENT if each == line else STARTS_BLOCK
            has_ended = has_ended or any(operation.startswith(ends) for operation, _ in instructions)
            yield from instructions


def decoded(data: bytes) -> Iterator[tuple[str, int]]:
    high = 0
    for operation, low in zip(map(dis.opname.__getitem__, data[::2]), data[1::2]):
        if operation == "EXTENDED_ARG":
            high = (high | low) << 8
        elif operation not in ("CACHE", "PUSH_NULL"):
            yield operation, high | low
            high = 0


def _variable(code: CodeType, slot: int, is_fast: bool) -> str:
    if sys.version_info >= (3, 11):
        return str(code._varname_from_oparg(slot))  # type: ignore[attr-defined, unused-ignore]
    return (code.co_varnames if is_fast else code.co_cellvars + code.co_freevars)[slot]
