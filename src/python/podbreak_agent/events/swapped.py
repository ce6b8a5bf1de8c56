"""Python 3.9 to 3.11: a line is watched by swapping its function's code, which slows nothing else.

Tracing is the last resort: for exceptions, and for lines that a swap cannot reach.
"""

from __future__ import annotations

import time

from .. import guard, native
from . import Watch
from .swap import Swap
from .traced import TracedEvents

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from . import Place

# A call that began before the swap keeps the old code. One that outlasts this, such as a consumer's loop, needs
# tracing.
LONG_CALL_S = 0.2


class SwappedEvents(TracedEvents):
    def __init__(self) -> None:
        super().__init__()
        self._swaps: list[Swap] = []

    def watch(self, watch: Watch) -> None:
        self._undo_swaps()
        if watch.on_raise or watch.on_unwind or not self._swap_all(watch):
            self._undo_swaps()
            super().watch(watch)
        else:
            super().watch(Watch())

    def close(self) -> None:
        self._undo_swaps()
        super().close()

    def _swap_all(self, watch: Watch) -> bool:
        def probe(place: Place) -> Callable[[], None]:
            return guard.guarded(lambda frame: watch.on_line(frame, place))

        for file in {file for file, _ in watch.places}:
            self._swaps.append(Swap(file, {place[1]: probe(place) for place in watch.places if place[0] == file}))
        if not all(swap.prepare() for swap in self._swaps):
            return False
        for swap in self._swaps:
            swap.apply(far=False)
        deadline = time.monotonic() + LONG_CALL_S
        while (partial := [swap for swap in self._swaps if not swap.is_complete()]) and time.monotonic() < deadline:
            native.sleep(0.02)
        for swap in partial:
            swap.apply(far=True)
        return all(swap.is_complete() for swap in partial)

    def _undo_swaps(self) -> None:
        while self._swaps:
            self._swaps[-1].undo()  # listed until it is undone, in case the service forks meanwhile
            self._swaps.pop()
