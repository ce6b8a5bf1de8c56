"""Finds the code of calls that began before a line was watched, for which no start event will come."""

from __future__ import annotations

from .. import greenlets, heap, lines, native

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import CodeType

    from . import Watch


def running_code(watch: Watch) -> list[CodeType]:
    """The code in watched files that is running now. The list may also include code that is not."""
    if not watch.places:
        return []
    waiting = greenlets.waiting()
    found = [code for calls in (*native.service_stacks().values(), *waiting.stacks) for code, _ in calls]
    if not waiting.is_complete:
        functions = (each for file in {file for file, _ in watch.places} for each in heap.functions_of(file))
        found += (code for function in functions for code in lines.nested(function.__code__))
    return [code for code in {id(code): code for code in found}.values() if watch.in_file_of(code)]
