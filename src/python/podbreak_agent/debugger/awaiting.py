"""Runs the user's `await` at a stop, as a task of its own in a copy of the stopped code's context."""

from __future__ import annotations

import sys
from _contextvars import copy_context

from .. import native
from ..awaited import Awaited, on_running_loop
from .event_loop import StoppedLoop, refusal

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


def on_loop_of_this_thread(awaited: Awaited) -> None:
    """Runs it on the loop that the stopped thread runs or works for. Raises an AgentError if that cannot be done."""
    asyncio: Any = sys.modules.get("asyncio")
    if loop := asyncio and asyncio._get_running_loop():
        _on_stopped_loop(StoppedLoop(asyncio, loop), awaited)
    else:
        on_running_loop(_loop_of_this_worker(asyncio), awaited)


def _on_stopped_loop(loop: StoppedLoop, awaited: Awaited) -> None:
    context = copy_context()
    with loop:
        task = loop.start(awaited.run(), context)
        try:
            loop.run(until=lambda: task.done() or awaited.is_done_or_overdue())
        finally:
            if awaited.begin_cancelling():
                task.cancel()
        loop.run(until=lambda: task.done() or awaited.is_cleaned_up())
    if task.done() and not task.cancelled():
        task.result()  # raises what a signal handler of the service's raised in it


def _loop_of_this_worker(asyncio: Any) -> Any:
    """The loop that handed the stopped thread its work, and that runs on meanwhile: anyio's, or asgiref's."""
    thread, asgiref = native.listed_threads().get(native.get_ident()), sys.modules.get("asgiref.sync")
    loops = getattr(thread, "loop", None), asgiref and getattr(asgiref.SyncToAsync.threadlocal, "main_event_loop", None)
    for loop in loops if asyncio else ():
        if isinstance(loop, asyncio.AbstractEventLoop) and loop.is_running():
            return loop
    raise refusal("the stopped thread belongs to no event loop", "`asyncio.run(...)` runs it on a new one.")
