"""Counts one breakpoint's hits in this process. The host adds up all workers, and says how many need not reach it."""

from __future__ import annotations

from itertools import count


class Hits:
    def __init__(self) -> None:
        self._ordinals = count(1)
        self._quiet_until: float = 0
        self._period = 0
        self.unreported = 0  # the ordinal of the latest hit that the host was not told of
        self.dropped = 0  # how many of those should have been logged

    def allow(self, until: float | None, period: int) -> int:
        """Hits pass up to the ordinal `until`, or for ever. With a `period`, only one in so many after it does not."""
        self._quiet_until, self._period = float("inf") if until is None else until, period
        return self.unreported

    def count(self) -> int | None:
        """Counts a hit. Returns its ordinal if the host must hear of it."""
        hit = next(self._ordinals)
        if hit > self._quiet_until and not (self._period and (hit - self._quiet_until - 1) % self._period):
            return hit
        self.unreported = hit
        return None

    def drop(self, hit: int) -> None:
        self.unreported = hit
        self.dropped += 1
