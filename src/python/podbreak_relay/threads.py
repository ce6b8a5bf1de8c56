"""Keeps podbreak from using up a container's pids limit, which would stop the service from starting threads."""

from __future__ import annotations

import _thread
import time

from . import limits
from .errors import RelayError

WORKER_THREADS = 8  # the agent keeps two and the relay three; the rest soon end
ENTERING_S = 5

_lock = _thread.allocate_lock()
_entering: dict[int, float] = {}  # by pid: until when its threads may not be counted yet


def require_headroom(pid: int, reserve: bool) -> None:
    with _lock:
        free = limits.free("pids", pid)
        if free is None:
            return
        now = time.monotonic()
        for other, until in list(_entering.items()):
            if now > until or other == pid:
                del _entering[other]
        free -= WORKER_THREADS * len(_entering)
        if free < WORKER_THREADS:
            raise RelayError(
                "LIMIT_EXCEEDED",
                f"The pids limit leaves {max(free, 0)} threads, and entering process {pid} takes {WORKER_THREADS}.",
                f"Raise the limit by {WORKER_THREADS} for each worker. `docker update --pids-limit` needs no restart.",
                "pids",
            )
        if reserve:
            _entering[pid] = now + ENTERING_S


def release_reservation(pid: int) -> None:
    """Call once the process's new threads have started, and so are in the kernel's count."""
    with _lock:
        _entering.pop(pid, None)
