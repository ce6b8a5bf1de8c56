"""Holds a snapshot's captures until their request has ended, and it is known whether they are wanted."""

from __future__ import annotations

from time import monotonic

from .scope.watcher import Watcher

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from .protocol import RawCapture, RequestFilter
    from .scope.request import Request

# Where the outcome does not matter, a capture waits only this long for its request's status.
PATIENCE_S = 1.0
MAX_REQUESTS = 200


class RequestCaptures(Watcher):
    def __init__(self, wanted: RequestFilter, hits: int, send: Callable[[RawCapture], None]) -> None:
        super().__init__(wanted)
        self._hits, self._send = hits, send
        self._held: dict[Request, tuple[float, list[RawCapture]]] = {}

    def admits(self) -> bool:
        """Whether the calling code may be captured."""
        return not self.wanted["is_required"] or self.request() is not None

    def is_full(self) -> bool:
        """Whether a further capture would be of no use."""
        if not self.judges_outcome():
            return sum(len(captures) for _, captures in list(self._held.values())) >= self._hits
        request = self.request()
        return len(self._held[request][1]) >= self._hits if request in self._held else len(self._held) >= MAX_REQUESTS

    def hold(self, taken: RawCapture, request: Request | None) -> None:
        if request and request.is_over:  # the capture of a library's error waited for a fuller one
            self._release(request, [taken] if request.needs_description else [])
        elif request:
            request.needs_description = True
            self._held.setdefault(request, (monotonic(), []))[1].append(taken)
        elif not self.wanted["is_required"]:
            self._send(taken)

    def tick(self) -> None:
        self.release_held(PATIENCE_S)

    def release_held(self, patience: float) -> None:
        """Lets go of the captures whose request has ended, or is wanted however it ends and has had its time."""
        for request, (since, _) in list(self._held.items()):
            is_decided = self.wanted["status"] is None and request.seconds() > (self.wanted["slower_than"] or 0)
            if (is_decided and monotonic() > since + patience) or request.is_over:
                self.end(request)

    def may_keep(self, request: Request) -> bool:
        return request in self._held and self.qualifies(request.status, request.seconds())

    def end(self, request: Request) -> None:
        self._release(request, self._held.pop(request, (0, []))[1])

    def _release(self, request: Request, captures: list[RawCapture]) -> None:
        if self.accepts(request.status, request.seconds()) and captures:
            described = request.describe()
            for taken in captures:
                self._send({**taken, "request": described})

    def close(self) -> None:
        self.stop_watching()
        self._held.clear()
        self._send = lambda _: None
