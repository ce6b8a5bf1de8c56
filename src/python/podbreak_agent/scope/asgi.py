"""Wraps an ASGI application. A request that no probe wants is passed on untouched."""

from __future__ import annotations

from types import FunctionType, MethodType

from .. import guard, native
from ..guard.ownership import pass_on
from . import dispatch, work
from .patches import loaded
from .prefilter import rules_out_asgi
from .request import BODY_WAIT_S, BODY_WAITS, MAX_BODY_BYTES, Request

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from types import FrameType
    from typing import Any

    from ..protocol import RawHeader
    from .watcher import Watcher

PARAMETERS = ("scope", "receive", "send")
# A `receive` from one of these files loses nothing if it is closed while it waits. The second is hypercorn's.
CAN_BE_ABANDONED = (
    "uvicorn/protocols/http/h11_impl.py",
    "uvicorn/protocols/http/httptools_impl.py",
    "asyncio/queues.py",
)


def wrap(application: Callable[..., Any]) -> Callable[..., Any]:
    async def serve(*arguments: Any, **keywords: Any) -> Any:
        is_unwanted = len(arguments) > 2 and work.current.get() is work.IDLE and rules_out_asgi(arguments[-3])
        begun = _begin(arguments, keywords) if dispatch.watchers and not is_unwanted else None
        if begun is None:
            return await application(*arguments, **keywords)
        request, first = begun
        tokens = work.enter(request.work)
        try:
            serving = application(*first, request.receive, request.send)
            return await (request.work.tracer.stepped(serving) if request.work.tracer else serving)
        except BaseException:
            dispatch.on_escape(request)
            raise
        finally:
            dispatch.end(request)
            work.leave(tokens)

    return serve


class AsgiRequest(Request):
    def __init__(self, scope: dict[str, Any], receive: Callable[..., Any], send: Callable[..., Any]) -> None:
        super().__init__(scope["method"], scope["path"], scope.get("query_string", b"").decode("latin-1"))
        self._headers, self._raw_path = scope["headers"], scope.get("raw_path")
        self._receive, self._send = receive, send

    def begin(self, watchers: list[Watcher]) -> None:
        self._headers = list(self._headers)  # middleware changes the original
        self._early: list[Any] = []  # messages that were taken before the application asked for them
        self._is_receiving = False
        self._is_whole = self.header("content-length") in (None, "0") and self.method in ("GET", "HEAD", "DELETE")
        events = loaded("asyncio.events")
        self.loop, self.thread = events and events._get_running_loop(), native.get_ident()
        super().begin(watchers)

    async def receive(self) -> Any:
        if self._early:
            return self._early.pop(0)
        self._is_receiving = True
        try:
            message = await self._receive()
        finally:
            self._is_receiving = False
        _on_received(self, message)
        return message

    async def send(self, message: Any) -> Any:
        if _on_sent(self, message):
            for _ in range(BODY_WAITS):
                if not _lacks_body(self):
                    break
                await loaded("asyncio.tasks", "sleep")(BODY_WAIT_S)
        return await self._send(message)

    def on_received(self, message: dict[str, Any]) -> None:
        if message.get("type") == "http.request":
            self.keep(message.get("body", b""))
            self._is_whole = not message.get("more_body")

    def take_unread(self) -> bool:
        """Takes what has arrived of the body, which a server drops once it has answered. True if more may come."""
        function: Any = self._receive.__func__ if type(self._receive) is MethodType else self._receive
        is_safe = type(function) is FunctionType and function.__code__.co_filename.endswith(CAN_BE_ABANDONED)
        if not is_safe or self._is_receiving or self.header("expect"):  # asking would send `100 Continue`
            return False
        while not self._is_whole and self.body_bytes < MAX_BODY_BYTES:
            receiving = self._receive()
            try:
                receiving.send(None)
                return self.loop is not None
            except StopIteration as done:
                pass_on()
                self._early.append(done.value)
            finally:
                receiving.close()
            self.on_received(self._early[-1])
            if self._early[-1].get("type") != "http.request":
                break
        return False

    def header(self, name: str) -> str | None:
        wanted = name.encode("latin-1")
        return next((value.decode("latin-1") for key, value in self._headers if key == wanted), None)

    def headers(self) -> list[RawHeader]:
        return [{"name": key.decode("latin-1"), "value": value.decode("latin-1")} for key, value in self._headers]

    def target(self) -> str:
        path = (self._raw_path or self.path.encode()).decode("latin-1").partition("?")[0]
        return f"{path}?{self.query}".removesuffix("?")

    def whole_body(self) -> bytes | None:
        is_whole = self._is_whole or self.header("content-length") == str(self.body_bytes)
        return b"".join(self.chunks) if is_whole and self.body_bytes <= MAX_BODY_BYTES else None


@guard.guarded
def _begin(_: FrameType, arguments: tuple[Any, ...], keywords: dict[str, Any]) -> tuple[AsgiRequest, list[Any]] | None:
    """Also returns the arguments that come before `receive`. Some servers pass theirs by name."""
    given = [*arguments, *(keywords[name] for name in PARAMETERS if name in keywords)]
    if len(given) < len(PARAMETERS) or len(given) != len(arguments) + len(keywords) or not isinstance(given[-3], dict):
        return None
    if (outer := work.current.get().request) and not outer.is_answered:
        return None
    if work.current.get() is not work.IDLE:  # uvicorn lets a request inherit the context of the one before it
        work.current.set(work.IDLE)
    if given[-3].get("type") != "http":
        return None
    request = AsgiRequest(*given[-3:])
    if watchers := dispatch.wanting(request):
        request.begin(watchers)
    return (request, given[:-2]) if watchers else None


@guard.guarded
def _on_received(_: FrameType, request: AsgiRequest, message: Any) -> None:
    if isinstance(message, dict):
        request.on_received(message)


@guard.guarded
def _on_sent(frame: FrameType, request: AsgiRequest, message: Any) -> bool:
    """Whether the rest of the body should be taken first."""
    kind = message.get("type") if isinstance(message, dict) else None
    if kind == "http.response.start" and isinstance(status := message.get("status"), int):
        request.on_status(int(status), frame)
        return any(watcher.may_keep(request) for watcher in request.watchers)
    if kind in ("http.response.body", "http.response.pathsend") and not message.get("more_body"):
        request.on_answered()
    return False


@guard.guarded
def _lacks_body(_: FrameType, request: AsgiRequest) -> bool:
    return request.take_unread()
