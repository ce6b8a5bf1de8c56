"""Runs a stopped thread's event loop from inside the stop, for one task and the tasks that it starts.

A turn is one iteration of the loop. Timers and I/O callbacks run, since that task may wait for them. The steps of
every other task are held back, and put back in order afterwards: the stopped code must see no other request between two
of its lines, and may hold a lock.
"""

from __future__ import annotations

import gc
import sys
from _contextvars import Context, ContextVar
from collections import deque
from types import BuiltinMethodType, MethodType

from .. import greenlets, native
from ..awaited import IDLE_S
from ..capi import INT, OBJECT, WORD, c_function
from ..errors import AgentError
from ..guard.ownership import pass_on
from ..tasks import STARTS_LOOP
from ..values.view import base_named, name_of

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

UV_RUN_NOWAIT = 2
STEP_WRAPPERS = ("TaskStepMethWrapper", "TaskWakeupMethWrapper")
NEAR_A_TASK = "Stop in a line of an `async def` that a task runs."

_enter_context = c_function("PyContext_Enter", INT, OBJECT)
_exit_context = c_function("PyContext_Exit", INT, OBJECT)
_capsule_pointer = c_function("PyCapsule_GetPointer", WORD, OBJECT, WORD)
_owner: ContextVar[object] = ContextVar("podbreak_await")


def refusal(reason: str, hint: str = NEAR_A_TASK) -> AgentError:
    return AgentError("EVALUATION_FAILED", f"`await` cannot run here: {reason}.", f"The stop still holds. {hint}")


class StoppedLoop:
    """Making one changes nothing, and raises an AgentError if the loop cannot be run safely."""

    def __init__(self, asyncio: Any, loop: Any) -> None:
        self._asyncio, self._loop = asyncio, loop
        self._stopped = _stopped_task(asyncio, loop)
        self._turn = _turn_of(asyncio, loop)
        self._mark = object()
        self._held: list[object] = []

    def __enter__(self) -> StoppedLoop:
        loop = self._loop
        self._blank = loop.call_soon(int)  # once cancelled, it fills a place in the queue and does nothing
        self._blank.cancel()
        queues = [vars(loop)["_ready"]] if "_ready" in getattr(loop, "__dict__", ()) else gc.get_referents(loop)
        ready = [each for each in queues if type(each) is deque and self._blank in each.copy()]
        if not ready:
            raise refusal("this version of the event loop keeps its callbacks in an unknown way", "")
        self._ready: deque[Any] = ready[0]
        # The turn that the stop interrupted has counted its callbacks, and will take up to this many without looking.
        self._owed = len(self._ready)
        self._asyncio._leave_task(loop, self._stopped)
        self._contexts = _leave_contexts()
        return self

    def __exit__(self, *_: object) -> None:
        self._ready.extendleft(reversed(self._held))
        self._ready.extend([self._blank] * self._owed)
        for context in reversed(self._contexts):
            _enter_context(context)
        self._asyncio._enter_task(self._loop, self._stopped)
        self._loop.call_soon(int)  # uvloop looks at its queue only after this

    def start(self, coroutine: object, context: Context) -> Any:
        """The task is made directly, since a task factory would be the application's code."""
        context.run(_owner.set, self._mark)
        return context.run(self._asyncio.Task, coroutine, loop=self._loop)

    def run(self, until: Callable[[], bool]) -> None:
        while not until():
            first = self._loop.call_soon(self._hold_back_others)  # a turn that has a callback does not block
            self._ready.insert(0, first)
            self._ready[self._ready.index(first, 1)] = self._blank
            self._turn()
            if not self._ready and not until():
                native.sleep(IDLE_S)

    def _hold_back_others(self) -> None:
        """The turn has already counted its callbacks, so one that is held back leaves a blank."""
        for index, handle in enumerate(self._ready.copy()):
            if self._is_step_of_another_task(handle):
                self._held.append(handle)
                self._ready[index] = self._blank

    def _is_step_of_another_task(self, handle: object) -> bool:
        parts = gc.get_referents(handle)  # uvloop's handles have no attributes
        is_ours = any(type(part) is Context and part.get(_owner) is self._mark for part in parts)
        return not is_ours and any(map(_is_step, parts))


def _is_step(callback: Any) -> bool:
    is_bound = type(callback) in (BuiltinMethodType, MethodType) or name_of(callback) in STEP_WRAPPERS
    if not is_bound or getattr(callback, "__name__", "") == "cancel":  # a time-out, which may be of our own task
        return False
    return any(base_named(callback.__self__, package, "Task") for package in ("_asyncio", "asyncio"))


def _leave_contexts() -> list[Context]:
    """Exits the contexts that the thread is in, and returns them, innermost first.

    A context cannot be entered twice, and uvloop runs each turn in the same one.
    """
    left, finder = [], Context()
    while outer := [each for each in finder.run(gc.get_referents, finder) if type(each) is Context]:
        try:
            _exit_context(outer[0])
        except RuntimeError:  # the thread's own, which was never entered
            pass_on()
            break
        left.append(outer[0])
    return left


def _stopped_task(asyncio: Any, loop: Any) -> Any:
    greenlet = greenlets.current()
    if greenlet is not None and greenlet.parent is not None:
        raise refusal("the stop is inside a greenlet", "Step out to the coroutine that started it.")
    task = asyncio.current_task(loop)
    if task is None:
        raise refusal("the stop is in a callback of the event loop, not in a task")
    caller = getattr(getattr(task.get_coro(), "cr_frame", None), "f_back", None)
    if caller is None or not _is_loop(asyncio, caller):
        raise refusal(
            "the event loop did not start this step itself, as with an eager task before its first await",
            "Step past the task's first `await`.",
        )
    return task


def _is_loop(asyncio: Any, caller: Any) -> bool:
    """Whether the caller is the event loop. uvloop has no frames, so there it is the code that started the loop."""
    code = caller.f_code
    return code is asyncio.Handle._run.__code__ or not STARTS_LOOP.isdisjoint(code.co_names)


def _turn_of(asyncio: Any, loop: Any) -> Callable[[], object]:
    if isinstance(loop, asyncio.BaseEventLoop) and type(loop)._run_once.__module__ == "asyncio.base_events":
        return loop._run_once  # type: ignore[no-any-return]
    uvloop: Any = sys.modules.get("uvloop.loop")
    if not hasattr(uvloop, "libuv_get_loop_t_ptr") or not isinstance(loop, uvloop.Loop):
        raise refusal(f"{name_of(loop)} is neither asyncio's own event loop nor uvloop 0.17 or later", "")
    try:
        uv_run = c_function("uv_run", INT, WORD, INT, library=uvloop.__file__)
    except (AttributeError, OSError):
        pass_on()
        raise refusal("this build of uvloop does not export uv_run", "") from None
    pointer = _capsule_pointer(uvloop.libuv_get_loop_t_ptr(loop), 0)
    return lambda: uv_run(pointer, UV_RUN_NOWAIT)
