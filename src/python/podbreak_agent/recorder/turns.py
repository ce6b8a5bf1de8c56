"""Decides which requests are recorded while a recorder waits for one that ends in a certain way."""

from __future__ import annotations

from time import monotonic

from .. import forks

SHARE = 0.1  # of each second that the process may compute while it is being recorded
RESERVE_S = 1.0
MAX_ROUTES = 200

_holder: dict[str, object] = {}  # a process records one thing at a time, whichever recorder asks


def route_of(method: str, path: str) -> str:
    """Paths that differ only in their ids are one route."""
    return method + "/".join("*" if any(map(str.isdigit, part)) else part for part in path[:200].split("/"))


def is_taken() -> bool:
    return bool(_holder)


def take(holder: object) -> bool:
    return _holder.setdefault("turn", holder) is holder


def give_back(holder: object) -> None:
    """Does nothing unless it has the turn."""
    if _holder.get("turn") is holder:
        del _holder["turn"]


forks.in_child.append(_holder.clear)


class Allowance:
    def __init__(self) -> None:
        self._left, self._counted_at = RESERVE_S, monotonic()
        self._recorded: set[str] = set()
        self._suspects: set[str] = set()

    def allows(self, route: str) -> bool:
        """Half of the reserve is kept for new routes. Once a route is known to end as wanted, only it is recorded."""
        left = min(self._left + (monotonic() - self._counted_at) * SHARE, RESERVE_S)
        if self._suspects:
            return left > 0 and route in self._suspects
        return left > (RESERVE_S / 2 if route in self._recorded else 0)

    def charge(self, route: str, seconds: float) -> None:
        now = monotonic()
        self._left, self._counted_at = min(self._left + (now - self._counted_at) * SHARE, RESERVE_S) - seconds, now
        if len(self._recorded) < MAX_ROUTES:
            self._recorded.add(route)

    def suspect(self, route: str) -> None:
        if len(self._suspects) < MAX_ROUTES:
            self._suspects.add(route)
