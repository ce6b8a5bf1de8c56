"""The variables that one line of a frame reads, from its bytecode. `dis` would take longer than the whole capture."""

from __future__ import annotations

import dis
import sys
from itertools import compress
from types import CodeType, ModuleType

from .values.completion import MISSING, attribute
from .values.leaves import NOT_DATA
from .values.view import base_named

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Iterator
    from types import FrameType

MAX_STATEMENT_LINES = 10
MAX_GLOBALS = 12
# After one of these, the instructions between two of a line's are other statements'. CPython comes back to a line to
# leave its block, to test its loop's condition, and to clean up after its `await`.
STARTS_BLOCK = ("FOR_ITER", "GET_ANEXT", "SETUP_WITH", "BEFORE_WITH", "BEFORE_ASYNC_WITH", "LOAD_SPECIAL")
WRITES = ("STORE_FAST", "STORE_FAST_STORE_FAST", "STORE_DEREF", "DELETE_FAST", "DELETE_DEREF")
ENDS_STATEMENT = (*STARTS_BLOCK, "STORE_", "POP_", "RETURN_", "RAISE_")
READS = {"LOAD_DEREF", "LOAD_CLOSURE", *(name for name in dis.opmap if "LOAD_FAST" in name)}
PAIRS = {name for name in dis.opmap if name.count("FAST") == 2}
NAMING = {*READS, *WRITES, "LOAD_GLOBAL", "LOAD_NAME", "STORE_GLOBAL", "LOAD_CONST"}
# From 3.11 these are arguments of BINARY_OP. Other operators are left out, since libraries give them side effects.
ARITHMETIC = {0: "ADD", 2: "FLOOR_DIVIDE", 5: "MULTIPLY", 6: "MODULO", 8: "POWER", 10: "SUBTRACT", 11: "TRUE_DIVIDE"}
# A line of only these reads attributes, compares, calculates, branches and assigns locals. An item is left out, since
# reading one fills a defaultdict.
CHANGES_NO_OBJECT = {
    *("LOAD_CONST", "LOAD_SMALL_INT", "LOAD_GLOBAL", "LOAD_ATTR", "STORE_FAST", "COMPARE_OP", "IS_OP", "TO_BOOL"),
    *(name for name in dis.opmap if name.startswith(("LOAD_FAST", "POP_JUMP", "JUMP_", "RETURN_", "NOT_TAKEN"))),
    *(f"BINARY_{name}" for name in ARITHMETIC.values()),
}
EXTENDED_ARG, PUSH_NULL = dis.EXTENDED_ARG, dis.opmap.get("PUSH_NULL")
GLOBAL_SHIFT, ATTRIBUTE_SHIFT = sys.version_info >= (3, 11), sys.version_info >= (3, 12)


class LineNames:
    """`globals` has each as it is written, with the attributes that follow it: `["settings", "DEBUG"]`.

    `locals` are those that the line reads, and `touched` adds those that it assigns or deletes. `changed` are those
    that it can have changed, which leaves out the ones that it reads if it `only_reads`.
    """

    def __init__(self, code: CodeType, line: int, instructions: Iterable[tuple[str, int]] | None = None) -> None:
        self.locals: set[str] = set()
        self.globals: list[list[str]] = []
        self._written: set[str] = set()
        self.only_reads = True
        self._read(code, _instructions(code, line) if instructions is None else instructions)
        self.touched = self._written | self.locals
        self.changed = self._written if self.only_reads else self.touched

    def _read(self, code: CodeType, instructions: Iterable[tuple[str, int]]) -> None:
        path: list[str] | None = None
        for operation, argument in instructions:
            if self.only_reads and operation not in CHANGES_NO_OBJECT:
                self.only_reads = operation == "BINARY_OP" and argument in ARITHMETIC
            if path and operation in ("LOAD_ATTR", "LOAD_METHOD"):
                path.append(code.co_names[argument >> ATTRIBUTE_SHIFT])
                continue
            path = None
            if operation not in NAMING:
                continue
            if operation in ("LOAD_GLOBAL", "LOAD_NAME"):
                path = [code.co_names[argument >> GLOBAL_SHIFT if operation == "LOAD_GLOBAL" else argument]]
                self.globals.append(path)
                self.locals.update(path if operation == "LOAD_NAME" else ())
            elif operation == "STORE_GLOBAL":
                self.globals.append([code.co_names[argument]])
            elif operation == "LOAD_CONST":
                inner = code.co_consts[argument]
                if type(inner) is CodeType and inner.co_name.startswith("<"):  # a comprehension or a lambda
                    self._read(inner, decoded(inner.co_code))
            else:
                names = self._written if operation in WRITES else self.locals
                for slot in divmod(argument, 16) if operation in PAIRS else (argument,):
                    names.add(_variable(code, slot, "FAST" in operation))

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
    high, operations, names = 0, data[::2], dis.opname
    # From 3.11, most of the bytes are an instruction's cache, whose number is 0.
    for number, low in compress(zip(operations, data[1::2]), operations):
        if number == EXTENDED_ARG:
            high = (high | low) << 8
        elif number != PUSH_NULL:
            yield names[number], high | low
            high = 0


def _variable(code: CodeType, slot: int, is_fast: bool) -> str:
    if sys.version_info >= (3, 11):
        return str(code._varname_from_oparg(slot))  # type: ignore[attr-defined, unused-ignore]
    return (code.co_varnames if is_fast else code.co_cellvars + code.co_freevars)[slot]
