"""A probe's interest in requests: which ones it wants, and how they must end."""

from __future__ import annotations

from .. import scope
from .prefilter import clues_of
from .work import current

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import FrameType

    from ..protocol import RequestCondition, RequestFilter, RequestTally
    from .prefilter import Clue
    from .request import Request

MAX_SAMPLES = 5
# The prefilter is used only after this many unwanted requests, so that a time-out can name some that came.
SAMPLED = 20
SAMPLE_CHARS = 100
HEALTH_PATHS = {
    *("health", "healthz", "healthcheck", "health-check", "health_check", "_health", "ht", "ping", "metrics"),
    *("ready", "readyz", "readiness", "live", "livez", "liveness", "alive", "favicon.ico"),
}
HEALTH_AGENTS = ("kube-probe/", "ELB-HealthChecker/", "GoogleHC/", "Consul Health Check", "Envoy/HC", "Prometheus/")


class Watcher:
    """Its hooks run on the service's threads, inside the guard, and only for requests that it `wants`."""

    wants_failures = False

    def __init__(self, wanted: RequestFilter) -> None:
        self.wanted = wanted
        self.clues: list[Clue] = []
        self._matched = self._unwanted = 0
        self._others: dict[str, None] = {}
        self._outcomes: dict[str, None] = {}

    def start_watching(self) -> None:
        scope.watch(self)

    def keep_watching(self) -> None:
        """Call on each tick."""
        scope.refresh()

    def stop_watching(self) -> None:
        scope.leave(self)

    def wants(self, request: Request) -> bool:
        is_wanted = not (self.wanted["skips_health_checks"] and _is_health_check(request))
        for condition in self.wanted["only"]:
            is_wanted = is_wanted and _holds(condition, request)
        if is_wanted:
            self._matched += 1
        else:
            self._sample(request)
        return is_wanted

    def _sample(self, request: Request) -> None:
        self._unwanted += 1
        if len(self._others) < MAX_SAMPLES:
            self._others[f"{request.method} {request.path}"[:SAMPLE_CHARS]] = None
        if self._unwanted == SAMPLED:
            self.clues = clues_of(self.wanted["only"])

    def request(self) -> Request | None:
        """The request that the calling code works for, if it is one of those wanted."""
        request = current.get().request
        return request if request and self in request.watchers else None

    def judges_outcome(self) -> bool:
        return self.wanted["status"] is not None or self.wanted["slower_than"] is not None

    def accepts_status(self, status: int | None) -> bool:
        wanted = self.wanted["status"]
        return wanted is None or (status is not None and wanted["low"] <= status <= wanted["high"])

    def qualifies(self, status: int | None, seconds: float) -> bool:
        return self.accepts_status(status) and seconds > (self.wanted["slower_than"] or -1)

    def may_keep(self, request: Request) -> bool:
        """Whether its body is worth waiting for, now that its status is known."""
        return False

    def accepts(self, status: int | None, seconds: float) -> bool:
        """Whether a request with this outcome is wanted. If not, its status goes into the tally."""
        if self.qualifies(status, seconds):
            return True
        if status and len(self._outcomes) < MAX_SAMPLES:
            self._outcomes[str(status)] = None
        return False

    def tally(self) -> RequestTally:
        return {"matched": self._matched, "statuses": list(self._outcomes), "others": list(self._others)}

    def begin(self, request: Request) -> None:
        pass

    def on_status(self, request: Request, frame: FrameType) -> None:
        """The application has told the server the status."""

    def on_answered(self, request: Request) -> None:
        """The answer is whole, but the application runs on, in middleware or a background task."""

    def on_response(self, request: Request, frame: FrameType, status: int) -> None:
        """A framework has built a response, which may never be sent. Called only if `wants_failures`."""

    def on_logged(self, request: Request, error: BaseException) -> None:
        """The application has logged an exception. Called only if `wants_failures`."""

    def on_escape(self, request: Request, error: BaseException) -> None:
        pass

    def end(self, request: Request) -> None:
        pass


def _holds(condition: RequestCondition, request: Request) -> bool:
    pieces = condition["pieces"]
    if condition["header"] is not None:
        value = request.header(condition["header"])
        return value is not None and _fits(pieces, value)
    if condition["method"] not in (None, request.method):
        return False
    query = f"?{request.query}" if condition["has_query"] else ""
    return _fits(pieces, request.path.rstrip("/") + query) or _fits(pieces, request.path + query)


def _fits(pieces: list[str], text: str) -> bool:
    """Whether the text is the pieces with anything between them. Unlike a regular expression, this never backtracks."""
    if len(pieces) == 1:
        return text == pieces[0]
    at, end = len(pieces[0]), len(text) - len(pieces[-1])
    if at > end or not text.startswith(pieces[0]) or not text.endswith(pieces[-1]):
        return False
    for piece in pieces[1:-1]:
        at = text.find(piece, at, end)
        if at < 0:
            return False
        at += len(piece)
    return True


def _is_health_check(request: Request) -> bool:
    if request.method not in ("GET", "HEAD"):
        return request.method == "OPTIONS"  # a browser's preflight
    is_named = request.path.rstrip("/").rpartition("/")[2].lower() in HEALTH_PATHS
    return is_named or (request.header("user-agent") or "").startswith(HEALTH_AGENTS)
