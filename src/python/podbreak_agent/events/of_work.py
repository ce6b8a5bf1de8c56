"""How a recording learns of every line, return and exception of one piece of work, and of no other."""

from __future__ import annotations

import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from types import CodeType, FrameType

    from ..scope.work import Work


class WorkEvents:
    """Reports to `work.recording`, for code of which `is_watched` is true. It follows one piece of work at a time."""

    def __init__(self, is_watched: Callable[[CodeType], bool], may_watch: Callable[[str], bool]) -> None:
        self._is_watched, self._may_watch = is_watched, may_watch

    def start(self) -> None:
        """Raises an AgentError if other tools hold what it needs."""

    def follow(self, work: Work, frame: FrameType | None = None) -> bool:
        """Call on the work's thread as it begins, with its frame if that runs already. False if it cannot be seen."""
        raise NotImplementedError

    def unfollow(self, work: Work) -> None:
        """Call on any thread."""

    def rest(self) -> None:
        """Call now and then. It undoes what is too slow to undo after each piece of work, and gives way to the next."""

    def close(self) -> None:
        """It takes no lock, since it also runs in a forked child."""
        self._is_watched, self._may_watch = bool, bool


def for_this_python(is_watched: Callable[[CodeType], bool], may_watch: Callable[[str], bool]) -> WorkEvents:
    """`may_watch` is a quick test by a file's name."""
    if sys.version_info >= (3, 12):
        from .monitored_work import MonitoredWork

        return MonitoredWork(is_watched, may_watch)
    from .traced_work import TracedWork

    return TracedWork(is_watched, may_watch)
