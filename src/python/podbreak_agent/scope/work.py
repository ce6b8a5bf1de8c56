"""Which request or recorded call the running code works for. That follows `await`, child tasks and thread pools."""

from __future__ import annotations

from _contextvars import ContextVar

from .. import greenlets, native
from ..guard.ownership import pass_on

TYPE_CHECKING = False
if TYPE_CHECKING:
    from _contextvars import Token
    from collections.abc import Callable, Coroutine
    from typing import Any, Protocol

    from ..recorder.recording import Recording
    from .request import Request

    Tokens = tuple[Token[Any], Token[Any]]

    class Tracer(Protocol):
        """Before Python 3.12, a recording sees a thread only between `enter` and `leave`."""

        def enter(self) -> bool: ...
        def leave(self) -> None: ...
        def stepped(self, coroutine: Coroutine[Any, Any, Any]) -> Coroutine[Any, Any, Any]: ...


class Work:
    """One request or recorded call. It is emptied when it ends, since contexts that outlive it still refer to it."""

    __slots__ = ("recording", "request", "threads", "tracer")

    def __init__(self, request: Request | None = None) -> None:
        self.request = request
        self.recording: Recording | None = None
        self.tracer: Tracer | None = None
        self.threads: dict[object, tuple[int, Any]] = {}  # the ident and greenlet of each thread that works for it


IDLE = Work()
current: ContextVar[Work] = ContextVar("podbreak.work", default=IDLE)
# The recorded call that started this task or job. Its frame is not on their stack.
caller: ContextVar[Any] = ContextVar("podbreak.caller", default=None)


def enter(work: Work, call: object = None) -> Tokens:
    return current.set(work), caller.set(call)


def leave(tokens: Tokens) -> None:
    """Does nothing in another context, as when the collector closes a coroutine."""
    if current.get() is not IDLE:
        try:
            current.reset(tokens[0])
            caller.reset(tokens[1])
        except ValueError:
            pass_on()


def run(work: Work, call: object, function: Callable[..., Any], /, *arguments: object, **keywords: object) -> Any:
    """Calls the service's function on this thread, as part of the work."""
    tokens, tracer, is_traced = enter(work, call), work.tracer, False
    try:
        work.threads[id(tokens)] = native.get_ident(), greenlets.current() if greenlets.serve_requests() else None
        is_traced = tracer is not None and tracer.enter()
        return function(*arguments, **keywords)
    finally:
        if tracer and is_traced:
            tracer.leave()
        work.threads.pop(id(tokens), None)
        leave(tokens)
