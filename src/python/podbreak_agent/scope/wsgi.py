"""Wraps a WSGI application. A request that no probe wants is passed on untouched."""

from __future__ import annotations

import _socket
from io import BytesIO

from .. import guard, native
from ..guard.ownership import pass_on
from ..values.view import package_of, stored
from . import dispatch, work
from .prefilter import UNPREFIXED, environ_key, rules_out_wsgi
from .request import BODY_WAIT_S, BODY_WAITS, MAX_BODY_BYTES, Request

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterator
    from types import FrameType
    from typing import Any

    from ..protocol import RawHeader
    from .watcher import Watcher


def wrap(application: Callable[..., Any]) -> Callable[..., Any]:
    def serve(*arguments: Any, **keywords: Any) -> Any:
        may_be_wanted = dispatch.watchers and len(arguments) > 1 and not rules_out_wsgi(arguments[-2])
        request = _begin(*arguments[-2:]) if may_be_wanted else None
        if request is None:
            return application(*arguments, **keywords)
        body = None
        try:
            result = work.run(request.work, None, application, *arguments[:-1], request.start_response, **keywords)
            body = _streamed(request, result)
        except BaseException:
            dispatch.on_escape(request)
            raise
        finally:
            if body is None:
                dispatch.end(request)
        return result if body is None else body

    return serve


class WsgiRequest(Request):
    has_length = False

    def __init__(self, environ: dict[str, Any], start_response: Callable[..., Any]) -> None:
        path = environ.get("SCRIPT_NAME", "") + environ.get("PATH_INFO", "")
        path = path if path.isascii() else path.encode("latin-1", "replace").decode(errors="replace")
        super().__init__(environ["REQUEST_METHOD"], path, environ.get("QUERY_STRING", ""))
        self._environ, self._start_response = environ, start_response

    def begin(self, watchers: list[Watcher]) -> None:
        self._live, self._environ = self._environ, dict(self._environ)  # middleware changes the original
        self.has_read_to_end = False
        super().begin(watchers)
        if self._length() != 0 and "wsgi.input" in self._live:
            self._live["wsgi.input"] = _Input(self._live["wsgi.input"], self)

    def end(self) -> None:
        try:
            super().end()
        finally:
            if type(self._live.get("wsgi.input")) is _Input:
                self._live["wsgi.input"] = self._environ["wsgi.input"]
            self._live = self._environ = {}

    def start_response(self, status: str, headers: Any, *rest: object, **keywords: object) -> Any:
        _on_status(self, status, headers)
        return self._start_response(status, headers, *rest, **keywords)

    def header(self, name: str) -> str | None:
        return self._environ.get(environ_key(name))

    def headers(self) -> list[RawHeader]:
        named = {
            key.removeprefix("HTTP_").replace("_", "-").lower(): value
            for key, value in self._environ.items()
            if type(value) is str and (key.startswith("HTTP_") or (key in UNPREFIXED and value))
        }
        return [{"name": name, "value": value} for name, value in named.items()]

    def target(self) -> str:
        raw = self._environ.get("RAW_URI") or self._environ.get("REQUEST_URI") or ""
        path = self.path.replace("%", "%25").replace("?", "%3F").encode().decode("latin-1")
        return raw if raw.startswith("/") else f"{path}?{self.query}".removesuffix("?")

    def whole_body(self) -> bytes | None:
        length, read = self._length(), b"".join(self.chunks)
        if length is None:
            return read if self.has_read_to_end and len(read) == self.body_bytes else None
        if length > MAX_BODY_BYTES:
            return None
        if len(read) < length and self.is_answered:
            read += _unread(self._environ.get("wsgi.input"), length - len(read))
        return read[:length] if len(read) >= length else None

    def _length(self) -> int | None:
        """None for a body that comes in chunks."""
        text = str(self._environ.get("CONTENT_LENGTH") or "")
        return int(text) if text.isdecimal() else None if "HTTP_TRANSFER_ENCODING" in self._environ else 0


@guard.guarded
def _begin(_: FrameType, environ: Any, start_response: Any) -> WsgiRequest | None:
    if not isinstance(environ, dict) or "REQUEST_METHOD" not in environ or work.current.get().request:
        return None
    request = WsgiRequest(environ, start_response)
    if watchers := dispatch.wanting(request):
        request.begin(watchers)
    return request if watchers else None


@guard.guarded
def _on_status(frame: FrameType, request: WsgiRequest, status: Any, headers: Any) -> None:
    request.has_length = type(headers) is list and any(str(each[0]).lower() == "content-length" for each in headers)
    if isinstance(status, str) and status[:3].isdecimal():
        request.on_status(int(status[:3]), frame)


@guard.guarded
def _streamed(_: FrameType, request: WsgiRequest, result: Any) -> _Streamed | None:
    """None if the body is ready. A server treats a list or a file in its own way, so those are never wrapped."""
    cls = type(result)
    is_file = any(hasattr(cls, name) for name in ("read", "fileno")) or "filewrapper" in cls.__name__.lower()
    is_ready = request.has_length or hasattr(cls, "__len__") or getattr(cls, "streaming", True) is False
    return None if is_file or is_ready or not hasattr(cls, "__iter__") else _Streamed(request, result)


class _Streamed:
    """A body that the application computes while the server sends it."""

    def __init__(self, request: WsgiRequest, result: Any) -> None:
        self._request, self._result = request, result
        self._parts: Iterator[bytes] | None = None

    def __iter__(self) -> _Streamed:
        return self

    def __next__(self) -> Any:
        try:
            if self._parts is None:
                self._parts = work.run(self._request.work, None, iter, self._result)
            return work.run(self._request.work, None, next, self._parts)
        except StopIteration:
            dispatch.end(self._request)
            raise
        except BaseException:
            dispatch.on_escape(self._request)
            dispatch.end(self._request)
            raise

    def close(self) -> None:
        try:
            if hasattr(self._result, "close"):
                self._result.close()
        finally:
            dispatch.end(self._request)

    def __getattr__(self, name: str) -> Any:
        return getattr(self._result, name)


class _Input:
    """`wsgi.input`, which copies what the application reads. It has just the methods that the server's has."""

    def __init__(self, stream: Any, request: WsgiRequest) -> None:
        self._stream, self._request = stream, request

    def __iter__(self) -> Iterator[bytes]:
        return iter(self.readline, b"")

    def __next__(self) -> bytes:
        return next(iter(self))

    def __getattr__(self, name: str) -> Any:
        method = getattr(self._stream, name)
        if not name.startswith("read") or name == "readable" or not callable(method):
            return method

        def read(*arguments: Any, **keywords: Any) -> Any:
            result = method(*arguments, **keywords)
            _on_read(self._request, name, arguments, result)
            return result

        return read


@guard.guarded
def _on_read(_: FrameType, request: WsgiRequest, method: str, arguments: tuple[Any, ...], result: Any) -> None:
    if method.startswith("readinto") and arguments:
        result = memoryview(arguments[0]).cast("B")[: result or 0]
    for part in result if type(result) is list else [result]:
        request.keep(part)
    takes_all = method in ("read", "readall", "readlines") and arguments in ((), (-1,), (None,))
    request.has_read_to_end = takes_all or (not result and arguments != (0,))


def _unread(stream: Any, wanted: int) -> bytes:
    """What has arrived of a body that the application did not read. Nothing is consumed."""
    if type(stream) is BytesIO:
        return b"" if stream.closed else stream.getvalue()[stream.tell() :][:wanted]
    if package_of(type(stream)) != "gunicorn":
        return b""
    try:
        body = stored(stream)
        source = stored(stored(body["reader"])["unreader"])
        data: bytes = body["buf"].getvalue() + source["buf"].getvalue()
        connection = source["sock"]
        if len(data) < wanted and package_of(type(connection)) == "socket" and not connection.gettimeout():
            data += _peek(connection, wanted - len(data))
    except (KeyError, OSError):
        pass_on()
        return b""
    return data


def _peek(connection: Any, wanted: int) -> bytes:
    data = b""
    for _ in range(BODY_WAITS):
        try:
            data = _socket.socket.recv(connection, wanted, _socket.MSG_PEEK | _socket.MSG_DONTWAIT)
        except BlockingIOError:
            pass_on()
        if len(data) >= wanted:
            break
        native.sleep(BODY_WAIT_S)
    return data
