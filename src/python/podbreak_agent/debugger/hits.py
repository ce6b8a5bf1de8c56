"""Counts one breakpoint's hits in this process. The host sums all workers, and says which hits it need not hear of."""

from __future__ import annotations

from itertools import count


class Hits:
    def __init__(self) -> None:
        self._ordinals = count(1)
        self._skip_until: float = 0
        self._period = 0
        self.unreported = 0  # the number of the latest hit that was not reported to the host
        self.dropped = 0  # how many hits should have been logged, but were not

    def skip(self, until: float | None, period: int) -> int:
        """Stops reporting hits up to number `until`, or all hits if that is None. Returns the latest unreported hit.

        With a `period`, only one hit in so many is reported after `until`.
        """
        self._skip_until, self._period = float("inf") if until is None else until, period
        return self.unreported

    def count(self) -> int | None:
        """Counts a hit. Returns its number if it must be reported to the host."""
        hit = next(self._ordinals)
        if hit > self._skip_until and not (self._period and (hit - self._skip_until - 1) % self._period):
            return hit
        self.unreported = hit
        return None

    def drop(self, hit: int) -> None:
        self.unreported = hit
        self.dropped += 1
