"""How much of the service's time one probe may use."""

from __future__ import annotations

from time import monotonic, thread_time

from ..errors import record_fault
from . import interruption
from .ownership import pass_on

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import TypeVar

    T = TypeVar("T")

PASS_S = 0.5  # one pass is interrupted after this long
FREE_S = 50e-6  # the part of each pass that is not charged, so that a cheap condition can stay on a hot line
SHARE = 0.1  # the share of each second that passes may take beyond that
RESERVE_S = 1.0  # how much unused time can be saved up for a burst
MOST_CHARGED_S = 0.1  # the most that one pass is charged, since it may have included a long garbage collection


class Budget:
    def __init__(self) -> None:
        self.off_because: str | None = None
        self._left, self._counted_at = RESERVE_S, monotonic()
        self._last_took = 0.0

    def spend(self, work: Callable[..., T], *arguments: object, free: float = FREE_S) -> T | None:
        """Runs one pass on the service's thread. None if the probe is off, or has just been switched off."""
        if self.off_because:
            return None
        started, started_computing = monotonic(), thread_time()
        try:
            return interruption.run(self._must_end, work, *arguments)
        except interruption.Interrupted as interrupted:
            self._switch_off(str(interrupted))
        except Exception:
            pass_on()
            self._switch_off(f"podbreak failed in it: {record_fault()}")
        finally:
            took = monotonic() - started
            earlier, self._last_took = self._last_took, took
            if took > free:
                # A short wait counts only if the pass before had one too. A single one is a wait for the GIL.
                waited = took if took > MOST_CHARGED_S else min(took, earlier)
                self._charge(min(max(thread_time() - started_computing, waited), MOST_CHARGED_S) - free)
        return None

    def is_low(self) -> bool:
        """Whether optional work should be skipped, so that the probe is not switched off."""
        return self._left + (monotonic() - self._counted_at) * SHARE < RESERVE_S / 2

    def _charge(self, seconds: float) -> None:
        now = monotonic()
        self._left = min(self._left + (now - self._counted_at) * SHARE, RESERVE_S) - max(seconds, 0)
        self._counted_at = now
        if self._left < 0:
            self._switch_off(f"it kept taking more than {SHARE:.0%} of each second")

    def _must_end(self, seconds: float) -> bool:
        if seconds > PASS_S:
            self._switch_off(f"one pass ran for more than {PASS_S} s, and was interrupted")
        return seconds > PASS_S

    def _switch_off(self, reason: str) -> None:
        self.off_because = self.off_because or reason
