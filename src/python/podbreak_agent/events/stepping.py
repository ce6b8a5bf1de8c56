"""Python 3.9 to 3.11: traces an event loop's thread only during the steps of one request and of its child tasks."""

from __future__ import annotations

from types import CoroutineType

from ..scope.patches import loaded
from ..scope.work import current

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

    from ..scope.work import Tracer


class Stepped:
    """Stands in for a coroutine. It has the same attributes, which anyio and debuggers read from a task."""

    def __init__(self, coroutine: Any, tracer: Tracer) -> None:
        self._coroutine, self._tracer = coroutine, tracer

    def send(self, value: object = None) -> Any:
        return self._step(self._coroutine.send, value)

    def throw(self, *error: object) -> Any:
        try:
            return self._step(self._coroutine.throw, *error)
        finally:
            del error  # its traceback has this frame

    def close(self) -> None:
        self._coroutine.close()

    def __await__(self) -> Stepped:
        return self

    __iter__, __next__ = __await__, send

    def __getattr__(self, name: str) -> Any:
        return getattr(self._coroutine, name)

    def _step(self, method: Callable[..., Any], *arguments: object) -> Any:
        is_traced = False
        try:
            is_traced = self._tracer.enter()
            return method(*arguments)
        finally:
            del arguments
            if is_traced:
                self._tracer.leave()


class TaskFactory:
    """A loop's task factory from its creation until `remove`. It hands on to the one that the loop had."""

    def __init__(self, loop: Any) -> None:
        self._loop, self._earlier = loop, loop.get_task_factory()
        loop.set_task_factory(self)

    def __call__(self, loop: Any, coroutine: Any, **options: object) -> Any:
        tracer = current.get().tracer
        if tracer and type(coroutine) is CoroutineType:
            coroutine = tracer.stepped(coroutine)
        if self._earlier:
            return self._earlier(loop, coroutine, **options)
        return loaded("asyncio.tasks", "Task")(coroutine, loop=loop, **options)

    def remove(self) -> None:
        if self._loop.get_task_factory() is self:
            self._loop.set_task_factory(self._earlier)
