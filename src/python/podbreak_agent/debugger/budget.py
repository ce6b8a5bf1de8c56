"""How long a thread may be held before something would kill its process."""

from __future__ import annotations

import sys
import time

from .. import native
from . import servers

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import FrameType

    from ..protocol import PauseCause, PauseLimits

SHORTEST_STOP_S = 0.25


class PauseAllowance:
    """How long one stop may last, and which limit decides that."""

    def __init__(
        self, since: float, deadline: float, cause: PauseCause, blocks_worker: bool, overridden: PauseCause | None
    ) -> None:
        self.since = since  # when the thread was first held; a step does not reset it
        self.deadline = deadline
        self.cause = cause
        self.blocks_worker = blocks_worker
        self.overridden = overridden  # the cause of a shorter limit, if the user's explicit limit replaced one


class PauseBudget:
    """Applies the session's limits, and remembers what earlier stops have cost the liveness probe.

    A worker may be blocked for that probe's `limit` in seconds. A block shorter than `brief` fails no check, and after
    `recovery` seconds without a longer block a check has passed.
    """

    def __init__(self, limits: PauseLimits) -> None:
        self._max_pause, self._explicit, self._liveness = limits["max_pause"], limits["explicit"], limits["probe"]
        self._failing_since = 0.0
        self._recovered_at = 0.0

    def grant(self, frames: list[FrameType], since: float, others_held: int) -> PauseAllowance | None:
        """None if the thread must not be held, because the liveness probe has yet to recover from earlier stops."""
        now = time.monotonic()
        blocks = _blocks_worker(frames, others_held)
        limits: dict[PauseCause, float] = {"max_pause": now + self._max_pause}
        if self._liveness and blocks:
            if since > self._recovered_at:
                self._failing_since = since
            limits["liveness"] = self._failing_since + self._liveness["limit"]
        if (task_deadline := servers.celery_deadline(frames)) is not None:
            limits["celery"] = task_deadline
        if (job_deadline := servers.rq_deadline(frames)) is not None:
            limits["rq"] = job_deadline
        cause = min(limits, key=limits.__getitem__)
        if self._explicit or cause == "max_pause":
            return PauseAllowance(
                since, limits["max_pause"], "max_pause", blocks, None if cause == "max_pause" else cause
            )
        if cause == "liveness" and limits[cause] - now < SHORTEST_STOP_S:
            return None
        return PauseAllowance(since, limits[cause], cause, blocks, None)

    def settle(self, allowance: PauseAllowance) -> None:
        now = time.monotonic()
        if self._liveness and allowance.blocks_worker and now - allowance.since > self._liveness["brief"]:
            self._recovered_at = now + self._liveness["recovery"]


def _blocks_worker(frames: list[FrameType], others_held: int) -> bool:
    """Whether holding this thread leaves the process unable to answer another request."""
    running_loop = getattr(sys.modules.get("asyncio"), "_get_running_loop", None)
    if native.is_main_thread() or (running_loop and running_loop()):
        return True
    threads = servers.request_threads(frames)
    return threads is not None and others_held + 1 >= threads
