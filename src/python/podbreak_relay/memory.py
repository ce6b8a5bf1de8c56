"""Keeps podbreak from pushing a container over its memory limit. docs/support.md has the measurements."""

from __future__ import annotations

import _thread
import time

from . import limits, procfs
from .errors import RelayError

MIB = 1 << 20
WORKER_BYTES = 20 * MIB  # the agent and debugpy, with a margin
SPARE_BYTES = 8 * MIB  # left for the service
HELPER_BYTES = 20 * MIB  # its sleeping process, its relay and the injector, with a margin
LOADING_S = 30  # by then an agent has allocated all that it needs

_lock = _thread.RLock()
_set_aside: list[int] = []
_reservations: dict[int, tuple[int, float]] = {}  # by pid: the size that it may grow to, and until when


def require_headroom(pid: int, reserve: bool, with_helper: bool = False, size: int = WORKER_BYTES) -> None:
    """Raises unless there is memory to enter the process. With `reserve`, that memory is set aside for it.

    Workers are entered concurrently, so memory that is reserved for others and not yet used does not count as free.
    """
    with _lock:
        free = limits.free("memory", pid)
        if free is None:
            return
        now, free = time.monotonic(), free - sum(_set_aside)
        for other, (final, until) in list(_reservations.items()):
            if now > until:
                del _reservations[other]
            elif other != pid and (current := _size(other)):
                free -= max(final - current, 0)
        needed = size + SPARE_BYTES + (HELPER_BYTES if with_helper else 0)
        way = " through a helper container" if with_helper else ""
        if free < needed:
            raise RelayError(
                "LIMIT_EXCEEDED",
                f"The memory limit leaves {max(free, 0) // MIB} MiB, and entering process {pid}{way} safely takes "
                f"{needed // MIB} MiB. Nothing in it was changed.",
                f"Raise the limit by {-((free - needed) // MIB)} MiB, and by {size // MIB} MiB for each "
                "further worker. On Docker, `docker update --memory` needs no restart.",
                "memory",
            )
        if reserve:
            _reservations[pid] = _size(pid) + WORKER_BYTES, now + LOADING_S


class SetAside:
    """As `require_headroom`, for as long as a program of our own reads the process."""

    def __init__(self, pid: int, size: int) -> None:
        self._pid, self._size = pid, size

    def __enter__(self) -> None:
        with _lock:
            require_headroom(self._pid, reserve=False, size=self._size)
            _set_aside.append(self._size)

    def __exit__(self, *_: object) -> None:
        with _lock:
            _set_aside.remove(self._size)


def _size(pid: int) -> int:
    return int(procfs.status(pid).get("RssAnon", "0").split()[0]) * 1024
