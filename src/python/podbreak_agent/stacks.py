"""Every thread's and asyncio task's stack. It takes no lock that the service could hold, and changes nothing."""

from __future__ import annotations

import sys
from operator import attrgetter

from . import capture, frame_locals, greenlets, native
from .values.view import stored

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable
    from typing import Any

    from .protocol import FoldedStacks, FoldedStacksGroupsItem, StacksResult

MAX_STACKS = 100
MAX_NAMES = 10
STARTS_LOOP = {"run_until_complete", "run_forever"}
# For each kind of awaitable: its frame's code and line, and what it awaits.
AWAITABLES = [
    attrgetter(f"{frame}.f_code", f"{frame}.f_lineno", awaited)
    for frame, awaited in (("cr_frame", "cr_await"), ("gi_frame", "gi_yieldfrom"), ("ag_frame", "ag_await"))
]


def all_stacks() -> StacksResult:
    names = native.thread_names()
    threads = ((names.get(ident, "native"), calls) for ident, calls in native.service_stacks().items())
    tasks = ((task.get_name(), _awaiting(task.get_coro())) for task in _tasks() if not task.done())
    waiting = greenlets.waiting()
    return {
        "threads": _fold(threads),
        "tasks": _fold([*tasks, *(("greenlet", calls) for calls in waiting.stacks)]),
        "has_all_greenlets": waiting.is_complete,
    }


def _fold(stacks: Iterable[tuple[str, native.Stack]]) -> FoldedStacks:
    """Groups identical stacks, the largest group first."""
    groups: dict[object, FoldedStacksGroupsItem] = {}
    for name, calls in stacks:
        places = tuple((code.co_filename, line) for code, line in calls)
        if places not in groups:
            described = [capture.describe_call(*call) for call in calls[: capture.MAX_FRAMES]]
            groups[places] = {"names": [], "count": 0, "frames": described}
        group = groups[places]
        group["count"] += 1
        if group["count"] <= MAX_NAMES:
            group["names"].append(name[:100])
    ordered = sorted(groups.values(), key=lambda group: -group["count"])
    return {"groups": ordered[:MAX_STACKS], "omitted": sum(group["count"] for group in ordered[MAX_STACKS:])}


def _tasks() -> set[Any]:
    module = sys.modules.get("asyncio.tasks")
    found: set[Any] = set()
    for registry in ("_all_tasks", "_scheduled_tasks"):  # weak sets; copying the plain set inside cannot be interrupted
        references = list(getattr(getattr(module, registry, None), "data", ()))
        found.update(task for reference in references if (task := reference()) is not None)
    if module and sys.version_info >= (3, 14):  # native tasks are listed only by loop
        for loop in running_loops():
            found.update(module.all_tasks(loop))
    return found


def running_loops() -> list[Any]:
    """Found in the frames that have started them, newest thread first. uvloop's own `run_forever` has no frame."""
    loop_class = sys.modules["asyncio.events"].AbstractEventLoop
    loops: dict[int, Any] = {}
    for frame in (each for top in sys._current_frames().values() for each in native.stack(top)):
        if frame.f_code.co_name == "run_forever" or not STARTS_LOOP.isdisjoint(frame.f_code.co_names):
            variables = frame_locals.variables(frame)
            for each in (*variables.values(), *stored(variables.get("self")).values()):
                if issubclass(type(each), loop_class):
                    loops[id(each)] = each
    return [loop for loop in loops.values() if loop.is_running()]


def _awaiting(coroutine: object) -> native.Stack:
    """A task's calls, innermost first."""
    for read in AWAITABLES:
        try:
            code, line, awaited = read(coroutine)
        except AttributeError:  # it is of another kind, or has ended
            continue
        return [*_awaiting(awaited), (code, line)]
    return []
