"""One HTTP request that a probe has chosen, from the call of the application until its end."""

from __future__ import annotations

from time import perf_counter

from .work import Work

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import FrameType

    from ..protocol import RawHeader, RawRequest
    from .watcher import Watcher

MAX_BODY_BYTES = 256 * 1024
# Clients send a body just after its headers, and a request can fail in between. One that is kept waits 50 ms for it.
BODY_WAITS, BODY_WAIT_S = 10, 0.005


class Request:
    """`path` is decoded, and has no query."""

    status: int | None = None
    is_answered = is_over = needs_description = False
    loop: object = None  # the event loop that serves it, if one does

    def __init__(self, method: str, path: str, query: str) -> None:
        self.method, self.path, self.query = method, path, query

    def header(self, name: str) -> str | None:
        """`name` is in lower case."""
        raise NotImplementedError

    def headers(self) -> list[RawHeader]:
        raise NotImplementedError

    def target(self) -> str:
        """The path and the query, as near to what the client sent as the server tells."""
        raise NotImplementedError

    def whole_body(self) -> bytes | None:
        """None unless all of it was seen."""
        raise NotImplementedError

    def begin(self, watchers: list[Watcher]) -> None:
        self.watchers, self.work = watchers, Work(self)
        self.chunks: list[bytes] = []
        self.body_bytes = 0
        self._began_at, self._answered_at = perf_counter(), 0.0
        for watcher in watchers:
            watcher.begin(self)

    def keep(self, data: object) -> None:
        """Copies a part of the body that the application has read."""
        if isinstance(data, (bytes, bytearray, memoryview)):
            if self.body_bytes < MAX_BODY_BYTES:
                self.chunks.append(bytes(data[: MAX_BODY_BYTES - self.body_bytes]))
            self.body_bytes += len(data)

    def on_status(self, status: int, frame: FrameType) -> None:
        self.status = status
        for watcher in self.watchers:
            watcher.on_status(self, frame)

    def on_answered(self) -> None:
        self.is_answered, self._answered_at = True, self._answered_at or perf_counter()
        for watcher in self.watchers:
            watcher.on_answered(self)

    def on_escape(self, error: BaseException) -> None:
        """The server answers with 500, unless the request was cancelled or its answer has begun."""
        if issubclass(type(error), Exception) or type(error) is SystemExit:
            self.status = self.status or 500
        for watcher in self.watchers:
            watcher.on_escape(self, error)

    def seconds(self) -> float:
        return (self._answered_at or perf_counter()) - self._began_at

    def end(self) -> None:
        watchers, self.watchers = self.watchers, []
        self.on_answered()
        try:
            for watcher in watchers:
                watcher.end(self)
            if self.needs_description:
                self.describe()
        finally:
            self.is_over = True
            self.work.request, self.chunks, self.body_bytes = None, [], MAX_BODY_BYTES

    def describe(self) -> RawRequest:
        """Nothing in it is masked. The host does that, and keeps the original in memory to send it again.

        Once it is over, this works only if `needs_description` was set before.
        """
        if self.is_over:
            return self._described
        whole = self.whole_body()
        self._described: RawRequest = {
            "method": self.method,
            "target": self.target(),
            "headers": self.headers(),
            "body": (b"".join(self.chunks) if whole is None else whole).decode("latin-1"),
            "is_whole": whole is not None,
            "status": self.status,
            "seconds": self.seconds(),
        }
        return self._described
