"""What a `.pyc` file tells of its source. The host compares that with the checkout, which is never sent here."""

from __future__ import annotations

import dis
import marshal
import sys
from types import CodeType

from . import files

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from .protocol import CompiledFunction, Outline

HEADER_BYTES = 16
CO_OPTIMIZED = 0x1  # set for functions, and not for modules or classes
LOADS = {"LOAD_NAME", "LOAD_GLOBAL", "LOAD_DEREF", "LOAD_FAST", "LOAD_FAST_CHECK", "LOAD_FAST_BORROW"}
LOADS |= {"LOAD_FAST_LOAD_FAST", "LOAD_FAST_BORROW_LOAD_FAST_BORROW"}


def outline(path: str) -> Outline | None:
    """`path` is where the source would be. None if the file is damaged, or was compiled by another version."""
    content = files.content_of(path + "c") or b""
    if not content.startswith(sys.modules["_frozen_importlib_external"].MAGIC_NUMBER):
        return None
    try:
        code = marshal.loads(content[HEADER_BYTES:])
    except (EOFError, ValueError, TypeError):
        return None
    if not isinstance(code, CodeType):
        return None
    module: CompiledFunction = {"name": "", "line": 1, "reads": {}}
    return {"name": code.co_filename, "functions": [module, *_functions(code, "", module)]}


def _functions(code: CodeType, scope: str, owner: CompiledFunction) -> Iterator[CompiledFunction]:
    """The named functions inside the code. The lines of lambdas, comprehensions and classes count as its `owner`'s."""
    for line, names in _reads(code).items():
        owner["reads"][str(line)] = sorted({*owner["reads"].get(str(line), ()), *names})
    for inner in code.co_consts:
        if not isinstance(inner, CodeType) or inner.co_name == "__annotate__":
            continue
        if inner.co_name.startswith("<"):
            yield from _functions(inner, scope, owner)
        elif inner.co_flags & CO_OPTIMIZED:
            function: CompiledFunction = {"name": scope + inner.co_name, "line": inner.co_firstlineno, "reads": {}}
            yield function
            yield from _functions(inner, f"{scope}{inner.co_name}.", function)
        else:
            yield from _functions(inner, f"{scope}{inner.co_name}.", owner)


def _reads(code: CodeType) -> dict[int, set[str]]:
    """The variables that each line names and reads. Those that the compiler may have put there are left out."""
    starts, cells = dict(dis.findlinestarts(code)), {*code.co_cellvars, *code.co_freevars}
    reads: dict[int, set[str]] = {}
    line = None
    for instruction in dis.get_instructions(code):
        line = starts.get(instruction.offset, line)
        found = reads.setdefault(line, set()) if line else set()
        if instruction.opname in LOADS:
            names = instruction.argval if isinstance(instruction.argval, tuple) else [instruction.argval]
            # From 3.13, LOAD_FAST also gathers the cells of a closure.
            implicit = cells if instruction.opname.startswith("LOAD_FAST") else ()
            found.update(name for name in names if name.isascii() and name.isidentifier() and name not in implicit)
    # `super()` reads `self` unasked, and a name with two underscores may be mangled or the compiler's own.
    return {
        line: {name for name in names if "__" not in name and "super" not in names} for line, names in reads.items()
    }
