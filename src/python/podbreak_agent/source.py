"""Reads and compiles Python source, without any warning reaching the service."""

from __future__ import annotations

import _ast
import _warnings
import os
import sys

from . import native, shipped
from .errors import AgentError
from .guard.ownership import pass_on
from .paths import real_path

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from types import CodeType
    from typing import Any

# The category includes the agent's own class, so removing this filter never removes an equal one of the service's.
_SILENCE = ("ignore", None, (Warning, AgentError), None, 0)

# What compiling bad text raises. The last two are for text that is nested too deeply.
COMPILE_ERRORS = (SyntaxError, ValueError, RecursionError, MemoryError)

# On `sys` while a patch is live: {"texts": {real path: text}, "is_asked_to_end": bool}. Every release must keep that.
PATCH = "_podbreak_patch"


def patched_texts() -> dict[str, str]:
    shared = sys.__dict__.get(PATCH)
    return shared["texts"] if shared else {}


def read(file: str) -> str | bytes:
    """The file's text as the process runs it, which is a live patch's if there is one."""
    patched = patched_text(file)
    return read_from_disk(file) if patched is None else patched


def patched_text(file: str) -> str | None:
    texts = patched_texts()
    return texts.get(real_path(file)) if texts else None


def read_from_disk(file: str) -> bytes:
    try:
        return shipped.content(file)
    except OSError as error:
        pass_on()
        raise AgentError(
            "SOURCE_NOT_MAPPED", f"The process cannot read {file}: {error.strerror}.", "Check the path."
        ) from None


def warning_filters() -> list[Any]:
    filters: list[Any] = getattr(sys.modules.get("warnings"), "filters", _warnings.filters)
    return filters


def compile_quietly(source: str | bytes | _ast.AST, name: str, mode: str, flags: int = 0) -> Any:
    """Compiles with warnings ignored. They would go to the service's log, or be raised if it turns them into errors."""
    filters = warning_filters()
    silence, restore = native.call(filters.insert, 0, _SILENCE), native.call(filters.remove, _SILENCE)
    try:
        return native.uninterrupted(silence, native.call(compile, source, name, mode, flags, True), restore)[1]
    finally:
        if _SILENCE in filters:
            filters.remove(_SILENCE)


def parse(source: str | bytes, name: str, mode: str) -> Any:
    return compile_quietly(source, name, mode, _ast.PyCF_ONLY_AST)


def compile_file(file: str) -> CodeType:
    if shipped.is_compiled(file):
        return shipped.bytecode(file)
    try:
        code: CodeType = compile_quietly(read(file), file, "exec")
    except (SyntaxError, ValueError) as error:
        if os.path.splitext(file)[1] not in ("", ".py", ".pyw"):
            hint = "podbreak cannot break in a template. Choose the view that renders it, or a function that it calls."
            raise AgentError("INVALID_ARGUMENT", f"{file} is not a Python file.", hint) from None
        raise AgentError("INVALID_ARGUMENT", f"{file} is not valid Python: {error}.", "Choose another file.") from None
    return code


def walk(tree: Any) -> Iterator[Any]:
    """Every node of a syntax tree, outer ones first."""
    nodes = [tree]
    for node in nodes:
        nodes += children(node)
        yield node


def children(node: Any) -> Iterator[Any]:
    for field in node._fields:
        value = getattr(node, field, None)
        yield from (each for each in (value if type(value) is list else [value]) if isinstance(each, _ast.AST))
