"""How long a thread may be held before something would kill its process."""

from __future__ import annotations

import sys
import time

from .. import native
from . import servers

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import FrameType

SHORTEST_STOP_S = 0.25


class Grant:
    def __init__(self, since: float, deadline: float, cause: str, blocks_worker: bool, overridden: str | None) -> None:
        self.since = since  # when the thread was first held; steps do not start this again
        self.deadline = deadline
        self.cause = cause  # max_pause, liveness or celery
        self.blocks_worker = blocks_worker
        self.overridden = overridden  # a shorter limit that the user's own overrides

    def describe(self) -> dict[str, object]:
        return {
            "resumes_in": self.deadline - time.monotonic(),
            "cause": self.cause,
            "blocks_worker": self.blocks_worker,
            "overridden": self.overridden,
        }


class PauseBudget:
    """`probe` describes the liveness probe: a worker may be blocked for `limit` seconds, a block shorter than `brief`
    fails no probe, and after `recovery` seconds without a longer one a probe has passed."""

    def __init__(self, max_pause: float, explicit: bool, probe: dict[str, float] | None) -> None:
        self._max_pause, self._explicit, self._probe = max_pause, explicit, probe
        self._failing_since = 0.0
        self._recovered_at = 0.0

    def grant(self, frames: list[FrameType], since: float, others_held: int) -> Grant | None:
        """None if the thread must not be held at all, because the probe has yet to recover from earlier stops."""
        now = time.monotonic()
        blocks = _blocks_worker(frames, others_held)
        limits = {"max_pause": now + self._max_pause}
        if self._probe and blocks:
            if since > self._recovered_at:
                self._failing_since = since
            limits["liveness"] = self._failing_since + self._probe["limit"]
        if (task_deadline := servers.celery_deadline(frames)) is not None:
            limits["celery"] = task_deadline
        cause = min(limits, key=limits.__getitem__)
        if self._explicit or cause == "max_pause":
            return Grant(since, limits["max_pause"], "max_pause", blocks, None if cause == "max_pause" else cause)
        if cause == "liveness" and limits[cause] - now < SHORTEST_STOP_S:
            return None
        return Grant(since, limits[cause], cause, blocks, None)

    def settle(self, grant: Grant) -> None:
        now = time.monotonic()
        if self._probe and grant.blocks_worker and now - grant.since > self._probe["brief"]:
            self._recovered_at = now + self._probe["recovery"]


def _blocks_worker(frames: list[FrameType], others_held: int) -> bool:
    """Whether holding this thread leaves the process unable to answer another request."""
    running_loop = getattr(sys.modules.get("asyncio"), "_get_running_loop", None)
    if native.is_main_thread() or (running_loop and running_loop()):
        return True
    threads = servers.request_threads(frames)
    return threads is not None and others_held + 1 >= threads
