"""Finds the stack on which a request is waiting or computing now. It runs on the agent's thread."""

from __future__ import annotations

import gc
from _contextvars import Context

from .. import capture, native, tasks
from . import work
from .patches import loaded

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from types import FrameType
    from typing import Any

    from ..library import Application
    from .request import Request

WAITS_FOR_CHILD = "call_next"  # Starlette's middleware, which runs the rest of the request as another task


def stack_of(request: Request, application: Application) -> list[FrameType]:
    """Innermost frame first. A request may have several, and the one that is furthest from the server is chosen."""
    tops = native.top_frames()
    on_threads = [
        capture.service_stack(getattr(greenlet, "gr_frame", None) or tops.get(ident))
        for ident, greenlet in list(request.work.threads.values())
    ]
    in_tasks = [_stack_of_task(task, tops.get(getattr(request, "thread", 0))) for task in _tasks_of(request)]

    def rank(frames: list[FrameType]) -> tuple[bool, bool]:
        names = {frame.f_code.co_name for frame in frames}
        return any(map(application.owns_frame, frames)), WAITS_FOR_CHILD not in names

    return max(filter(None, [*reversed(on_threads), *in_tasks]), key=rank, default=[])


def _tasks_of(request: Request) -> Iterator[Any]:
    for task in loaded("asyncio.tasks").all_tasks(request.loop) if request.loop else ():
        contexts = (each for each in gc.get_referents(task) if type(each) is Context)
        if any(context.get(work.current) is request.work for context in contexts):
            yield task


def _stack_of_task(task: Any, loop_top: FrameType | None) -> list[FrameType]:
    coroutine = task.get_coro()
    if getattr(coroutine, "cr_running", False):
        return capture.service_stack(loop_top)
    return [frame for frame in tasks.frames_of(coroutine) if not native.is_own(frame.f_code)]
