"""What bytecode tells: which lines can be stopped at, and how a frame is being left."""

from __future__ import annotations

import dis
from types import CodeType

from .errors import AgentError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from types import FrameType

CO_OPTIMIZED = 0x1  # set for functions, and not for modules or classes
CO_VARARGS, CO_VARKEYWORDS = 0x4, 0x8
CO_GENERATOR, CO_COROUTINE, CO_ASYNC_GENERATOR = 0x20, 0x80, 0x200
CO_RESUMABLE = CO_GENERATOR | CO_COROUTINE | CO_ASYNC_GENERATOR
# From 3.14, annotations are evaluated later, in a function of this name that has the lines they are written on.
ANNOTATIONS = "__annotate__"
# Where a suspended frame rests. Before 3.11, an await rests on the LOAD_CONST in front of its YIELD_FROM.
SUSPENDS = ("YIELD_VALUE", "LOAD_CONST", "RESUME")
ENDS_BLOCK = ("RETURN", "RAISE", "RERAISE", "JUMP_FORWARD", "JUMP_BACKWARD", "JUMP_ABSOLUTE")


def nested(code: CodeType) -> Iterator[CodeType]:
    """A code object and all that are defined inside it, outermost first."""
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from nested(constant)


def lines_of(code: CodeType) -> set[int]:
    return {line for _, line in dis.findlinestarts(code) if line}


def lines_in_loops(code: CodeType) -> set[int]:
    jumps = (each for each in dis.get_instructions(code) if each.opcode in dis.hasjrel or each.opcode in dis.hasjabs)
    loops = [range(jump.argval, jump.offset + 1) for jump in jumps]  # empty unless it jumps back
    return {line for offset, line in dis.findlinestarts(code) if line and any(offset in loop for loop in loops)}


def bind(module: CodeType, line: int) -> int:
    """The first line from `line` on that runs. A `def` ran at import, so its header stands for its first statement."""
    for code in nested(module):
        if code.co_flags & CO_OPTIMIZED and not code.co_name.startswith(("<", ANNOTATIONS)):
            body = min(lines_of(code) - {code.co_firstlineno}, default=0)
            if code.co_firstlineno <= line < body:
                return body
    later = [found for code in nested(module) for found in lines_of(code) if found >= line]
    if not later:
        raise AgentError(
            "INVALID_ARGUMENT", f"No code follows line {line} of {module.co_filename}.", "Choose an earlier line."
        )
    return min(later)


def revisits(code: CodeType, line: int) -> set[int]:
    """Offsets at which CPython reports the line although this same pass has reported it already.

    It does so for the first line of a call that spans several, once the arguments are ready, and when a `with` ends.
    """
    starts = dict(dis.findlinestarts(code))
    seen: set[int | None] = set()
    found: set[int] = set()
    if [*starts.values()].count(line) < 2:
        return found
    for instruction in dis.Bytecode(code):
        if instruction.is_jump_target:
            seen.clear()
        if instruction.offset in starts and instruction.opname != "RESUME":
            if starts[instruction.offset] in seen:
                found.add(instruction.offset)
            seen.add(starts[instruction.offset])
        if instruction.opname.startswith(ENDS_BLOCK):
            seen.clear()
    return found


def is_returning(frame: FrameType) -> bool:
    return _operation(frame) in ("RETURN_VALUE", "RETURN_CONST")


def is_suspended(frame: FrameType) -> bool:
    return bool(frame.f_code.co_flags & CO_RESUMABLE) and _operation(frame) in SUSPENDS


def _operation(frame: FrameType) -> str:
    return dis.opname[frame.f_code.co_code[frame.f_lasti]]
