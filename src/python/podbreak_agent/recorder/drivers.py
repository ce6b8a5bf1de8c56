"""Finds the queries that the application gives straight to a driver written in C, which has no frame to be seen by.

They are read from the bytecode: a call of `.execute` whose first argument is a statement, or a variable that holds one.
"""

from __future__ import annotations

import dis
import sys

from .. import frame_locals
from ..values.contents import text_of
from .effects import TEXT_CHARS

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import CodeType, FrameType

DRIVERS = ("_sqlite3", "psycopg2", "MySQLdb", "pyodbc")
METHODS = {"execute", "executemany", "executescript"}
VERBS = (
    "SELECT",
    "INSERT",
    "UPDATE",
    "DELETE",
    "WITH",
    "REPLACE",
    "CREATE",
    "ALTER",
    "DROP",
    "BEGIN",
    "COMMIT",
    "CALL",
)


class DriverCalls:
    def __init__(self) -> None:
        # The offsets of each call and of the start of its line, with its statement or else the variable that has it.
        self._calls: list[tuple[int, int, str, str]] = []

    @staticmethod
    def of(code: CodeType) -> DriverCalls | None:
        if METHODS.isdisjoint(code.co_names) or not any(name in sys.modules for name in DRIVERS):
            return None
        found, instructions, starts = DriverCalls(), list(dis.get_instructions(code)), dict(dis.findlinestarts(code))
        for index, each in enumerate(instructions):
            if each.opname in ("LOAD_METHOD", "LOAD_ATTR") and each.argval in METHODS:
                if call := _call_of(instructions[index:]):
                    start = max(offset for offset in starts if offset <= call[-1].offset)
                    found._calls.append((start, call[-1].offset, *_first_argument(call[1:])))
        return found

    def statement(self, frame: FrameType) -> str | None:
        """What the line that is about to run gives to a driver, if anything."""
        for start, end, text, name in self._calls:
            if start <= frame.f_lasti <= end:
                value = frame_locals.variables(frame, [name]).get(name, frame.f_globals.get(name)) if name else text
                statement = text_of(value, TEXT_CHARS) or ""
                if statement.lstrip()[:10].upper().startswith(VERBS):
                    return statement
        return None


def _call_of(instructions: list[dis.Instruction]) -> list[dis.Instruction]:
    """From the method's lookup to its call, after which the stack is as deep as it was."""
    depth = 0
    for index, each in enumerate(instructions):
        depth += dis.stack_effect(each.opcode, each.arg, jump=False)
        if index and depth <= 0:
            return instructions[: index + 1] if each.opname.startswith("CALL") else []
    return []


def _first_argument(instructions: list[dis.Instruction]) -> tuple[str, str]:
    """A text, with `?` for each value of an f-string; or else a variable's name."""
    first, second = instructions[0], instructions[min(1, len(instructions) - 1)]
    if first.opname != "LOAD_CONST" or type(first.argval) is not str:
        is_variable = (
            first.opname.startswith(("LOAD_FAST", "LOAD_DEREF", "LOAD_GLOBAL")) and "ATTR" not in second.opname
        )
        return "", (first.argval[0] if type(first.argval) is tuple else first.argval) if is_variable else ""
    pieces, depth = [""], 0
    for each in instructions:
        if each.opname == "BUILD_STRING" and each.arg == depth:
            return "".join(pieces[:depth]), ""
        depth += dis.stack_effect(each.opcode, each.arg, jump=False)
        is_text = each.opname == "LOAD_CONST" and type(each.argval) is str
        pieces = [*pieces[: max(depth - 1, 0)], each.argval if is_text else "?"]
        pieces[-1:-1] = "?" * (depth - len(pieces))
    return first.argval, ""
