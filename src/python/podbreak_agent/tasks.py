"""Finds asyncio's tasks and loops. It takes no lock that the service could hold, and changes nothing."""

from __future__ import annotations

import sys
from operator import attrgetter

from . import frame_locals, native
from .values.view import stored

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import FrameType
    from typing import Any

STARTS_LOOP = {"run_until_complete", "run_forever"}
# For each kind of awaitable: its frame, and what it awaits.
AWAITABLES = [
    attrgetter("cr_frame", "cr_await"),
    attrgetter("gi_frame", "gi_yieldfrom"),
    attrgetter("ag_frame", "ag_await"),
]


def registries() -> list[set[Any]]:
    """The plain sets inside asyncio's weak sets of tasks. Copying one of those cannot be interrupted."""
    module = sys.modules.get("asyncio.tasks")
    found = (getattr(getattr(module, name, None), "data", None) for name in ("_all_tasks", "_scheduled_tasks"))
    return [each for each in found if type(each) is set]


def unfinished() -> list[Any]:
    found = {task for registry in registries() for reference in list(registry) if (task := reference()) is not None}
    if sys.version_info >= (3, 14) and (module := sys.modules.get("asyncio.tasks")):  # it lists native ones by loop
        for loop in running_loops():
            found.update(module.all_tasks(loop))
    return [task for task in found if not task.done()]


def running_loops() -> list[Any]:
    """The running loops, newest thread first. They are found in their callers' frames, since uvloop has none."""
    loop_class = sys.modules["asyncio.events"].AbstractEventLoop
    loops: dict[int, Any] = {}
    for frame in (each for top in sys._current_frames().values() for each in native.stack(top)):
        if frame.f_code.co_name == "run_forever" or not STARTS_LOOP.isdisjoint(frame.f_code.co_names):
            variables = frame_locals.variables(frame)
            for each in (*variables.values(), *stored(variables.get("self")).values()):
                if issubclass(type(each), loop_class):
                    loops[id(each)] = each
    return [loop for loop in loops.values() if loop.is_running()]


def frames_of(coroutine: object) -> list[FrameType]:
    """A suspended coroutine's frame and those that it awaits, innermost first."""
    for read in AWAITABLES:
        try:
            frame, awaited = read(coroutine)
        except AttributeError:  # it is of another kind
            continue
        return [*frames_of(awaited), frame] if frame else []
    return []
