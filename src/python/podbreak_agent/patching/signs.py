"""Shows a live patch to others: to tracebacks, to other agents in the process, and to a relay outside it."""

from __future__ import annotations

import sys
from functools import partial

from .. import native, source
from ..errors import AgentError
from ..paths import real_path

TYPE_CHECKING = False
if TYPE_CHECKING:
    from _thread import LockType
    from typing import Any

THREAD_NAME = "podbreak-patch"  # the relay looks for it
ENDING_S = 5


class Signs:
    def __init__(self) -> None:
        self._shared: dict[str, Any] = {"texts": {}, "is_asked_to_end": False}
        self._lines: dict[str, tuple[int, None, list[str], str]] = {}
        self._until = native.new_lock()

    @property
    def is_asked_to_end(self) -> bool:
        return bool(self._shared["is_asked_to_end"])

    def show(self, texts: dict[str, str]) -> None:
        """Publishes the patch's texts, keyed by the file name that their code has. With none, they are withdrawn."""
        cache = _line_cache()
        for file in self._lines:
            cache.pop(file, None)
        # linecache never checks an entry against its file if the entry has no modification time.
        self._lines = {
            file: (len(text), None, [f"{line}\n" for line in text.replace("\r\n", "\n").split("\n")], file)
            for file, text in texts.items()
        }
        self._shared["texts"] = {real_path(file): text for file, text in texts.items()}
        self.refresh()
        if texts and self._until.acquire(blocking=False):
            vars(sys)[source.PATCH] = self._shared
            native.start_thread(partial(_stay_named, self._until))
        elif not texts and self._until.locked():
            vars(sys).pop(source.PATCH, None)
            until, self._until = self._until, native.new_lock()
            until.release()

    def refresh(self) -> None:
        """Call on each tick. The service may have emptied its cache, or only now have imported it."""
        _line_cache().update(self._lines)


def _stay_named(until: LockType) -> None:
    """Keeps a thread whose name the relay can see in /proc, until the lock is released."""
    try:
        with open("/proc/thread-self/comm", "wb") as name:
            name.write(THREAD_NAME.encode())
    except OSError:
        return
    until.acquire()


def _line_cache() -> dict[str, Any]:
    cache = getattr(sys.modules.get("linecache"), "cache", None)
    return cache if type(cache) is dict else {}


def end_any() -> bool:
    """Asks whichever agent has patched the process to put the old code back. False if none has."""
    shared = vars(sys).get(source.PATCH)
    if shared is None:
        return False
    shared["is_asked_to_end"] = True
    for _ in range(ENDING_S * 100):
        if vars(sys).get(source.PATCH) is not shared:
            return True
        native.sleep(0.01)
    raise AgentError("TIMEOUT", "The agent that holds the patch did not end it.", "End the podbreak that made it.")
