"""The one way in which probes learn that the service has reached a line, raised an exception or left a frame.

`LineEvents` is the interface. `monitoring`, `swapped` and the `engine` package implement it, and each hands the
interpreter only guarded hooks. A process may have several at once.
"""

from __future__ import annotations

import sys

from .. import guard
from ..library import MAX_FILE_NAMES
from ..paths import real_path

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable
    from types import CodeType, FrameType, TracebackType

    Place = tuple[str, int]  # a real path and a line
    OnException = Callable[[FrameType, BaseException, TracebackType | None], None]


class Watch:
    """The events that a probe wants. The callbacks run on the service's thread, which waits until they return.

    `on_line` gets the place, or None for any other line of a thread that is followed. `on_raise` is called for each
    frame that an exception reaches, and `on_unwind` when it makes a frame end. `on_leave` is called when a frame of a
    followed thread ends, with whether it returned, and the value if it did. From Python 3.12, the value of one that
    did not is its exception.
    """

    def __init__(
        self,
        places: Iterable[Place] = (),
        on_line: Callable[[FrameType, Place | None], None] = lambda *_: None,
        on_raise: OnException | None = None,
        on_unwind: OnException | None = None,
        on_leave: Callable[[FrameType, bool, object], None] = lambda *_: None,
    ) -> None:
        self.places = frozenset(places)
        self.on_line, self.on_raise, self.on_unwind, self.on_leave = on_line, on_raise, on_unwind, on_leave
        self._by_name: dict[str, dict[int, Place]] = {}

    def in_file_of(self, code: CodeType) -> dict[int, Place]:
        """The watched places in the code's file, by line."""
        name = code.co_filename
        found = self._by_name.get(name)
        if found is None:
            if len(self._by_name) > MAX_FILE_NAMES:
                self._by_name.clear()
            found = self._by_name[name] = {place[1]: place for place in self.places if place[0] == real_path(name)}
        return found


class LineEvents:
    """A source of events. Creating one changes nothing in the process, and `close` may be called before `start`."""

    # Whether all of the service's code is slowed, and not only the watched lines.
    traces = False

    def __init__(self) -> None:
        self._watch = Watch()
        self._too_deep_before = guard.too_deep[0]

    def start(self) -> None:
        """Raises an AgentError if other tools hold what it needs."""

    def watch(self, watch: Watch) -> None:
        """Replaces what is watched. It takes effect in calls that are already under way too."""
        raise NotImplementedError

    def tick(self) -> None:
        """Call on the agent's thread, several times a second."""

    def close(self) -> None:
        """Undoes everything, even after a `start` that failed.

        It takes no lock, since it also runs in a forked child.
        """
        self._watch = Watch()  # breaks the cycle with the probe, since a service may rarely collect cycles

    def blind_spots(self) -> list[str]:
        """A sentence for each reason why events have gone unseen."""
        is_too_deep = guard.too_deep[0] > self._too_deep_before
        return ["Code that ran within a few calls of the recursion limit was not watched."] if is_too_deep else []


class StepEvents(LineEvents):
    """Can also report every line of chosen threads."""

    def follow(self, ident: int, stack: list[CodeType], in_libraries: bool) -> None:
        """`stack` is the code of the calls that are under way on the thread."""
        raise NotImplementedError

    def unfollow(self, ident: int) -> None:
        raise NotImplementedError


def cheapest() -> LineEvents:
    """The source of events that slows the service least on this version of Python."""
    if sys.version_info >= (3, 12):
        from .monitoring import MonitoredEvents

        return MonitoredEvents()
    from .swapped import SwappedEvents

    return SwappedEvents()
