"""Every thread's and asyncio task's stack. It takes no lock that the service could hold, and changes nothing."""

from __future__ import annotations

import sys
from collections.abc import Iterable, Iterator
from types import FrameType
from typing import Any

from . import capture, greenlets, native

MAX_STACKS = 100
MAX_NAMES = 10
AWAITABLES = (("cr_frame", "cr_await"), ("gi_frame", "gi_yieldfrom"), ("ag_frame", "ag_await"))


def all_stacks() -> dict[str, object]:
    names = native.thread_names()
    threads = (
        (names.get(ident, "native"), capture.service_stack(top)) for ident, top in native.service_frames().items()
    )
    tasks = ((task.get_name(), _awaiting(task.get_coro())) for task in _tasks() if not task.done())
    waiting = (("greenlet", capture.service_stack(top)) for top in greenlets.waiting())
    return {"threads": _fold(threads), "tasks": _fold([*tasks, *waiting])}


def live_frames() -> Iterator[FrameType]:
    """Every call that is under way, on a thread or suspended in a task or a greenlet."""
    for top in (*native.service_frames().values(), *greenlets.waiting()):
        yield from native.stack(top)
    for task in _tasks():
        yield from _awaiting(task.get_coro())


def _fold(stacks: Iterable[tuple[str, list[FrameType]]]) -> dict[str, object]:
    """Groups identical stacks, the largest group first."""
    groups: dict[object, dict[str, Any]] = {}
    for name, frames in stacks:
        places = tuple((frame.f_code.co_filename, frame.f_lineno) for frame in frames)
        if places not in groups:
            described = [capture.describe_frame(frame) for frame in frames[: capture.MAX_FRAMES]]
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
        for loop in _running_loops():
            found.update(module.all_tasks(loop))
    return found


def _running_loops() -> Iterator[Any]:
    loop_class = sys.modules["asyncio.events"].AbstractEventLoop
    for top in native.service_frames().values():
        for frame in native.stack(top):
            if frame.f_code.co_name == "run_forever" and isinstance(loop := frame.f_locals.get("self"), loop_class):
                yield loop
            elif frame.f_code.co_filename.endswith("asyncio/runners.py"):  # uvloop's own run_forever is native
                if loop := getattr(frame.f_locals.get("self"), "_loop", None):
                    yield loop


def _awaiting(coroutine: Any) -> list[FrameType]:
    """A task's frames, innermost first."""
    frames = []
    while attributes := next((pair for pair in AWAITABLES if getattr(coroutine, pair[0], None)), None):
        frames.append(getattr(coroutine, attributes[0]))
        coroutine = getattr(coroutine, attributes[1])
    return [frame for frame in reversed(frames) if frame]
