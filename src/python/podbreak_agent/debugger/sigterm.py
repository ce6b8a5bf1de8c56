"""Notices a SIGTERM that comes while a thread is held, so that the thread can be let go before the server drains.

Only the main thread may set a handler in Python, and it may be the one that is held. So while a thread is held, the C
library's `sigignore` stands in as the handler. All it does is mark the signal as ignored, which the agent sees on its
next tick. The service's handler is then put back, and the signal is sent again.
"""

from __future__ import annotations

import _signal  # type: ignore[import-not-found]
import os
from _ctypes import addressof
from _signal import SIG_DFL, SIG_IGN, SIGTERM

from ..capi import INT, WORD, address_of, c_function

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

EXTRA_CHECKS = 3

_sigaction = c_function("sigaction", INT, INT, WORD, WORD)
_STAND_IN = address_of("sigignore")
_Action = WORD * 32  # a `struct sigaction`, which begins with the handler


class SigtermWatcher:
    def __init__(self) -> None:
        self._pid = os.getpid()
        self._original: Any = None
        self._python_handler: object = None
        self._checks_left = 0

    def listen(self) -> None:
        """Installs the stand-in, but only if the service has a handler. Otherwise a held thread delays nothing."""
        action = _current()
        if action[0] not in (SIG_DFL, SIG_IGN, _STAND_IN):
            self._original, self._python_handler = _Action(*action), _signal.getsignal(SIGTERM)
            self._checks_left, action[0] = EXTRA_CHECKS, _STAND_IN
            _sigaction(SIGTERM, addressof(action), 0)

    def check(self, keep_listening: bool) -> bool:
        """Call on each tick. Returns whether the signal has arrived; the caller must then `resend` it.

        It goes on checking for a few ticks after it has stopped listening, in case the stand-in was running just then.
        """
        if self._original is None:
            return False
        original, handler = self._original, _current()[0]
        self._checks_left = EXTRA_CHECKS if handler == _STAND_IN else self._checks_left - 1
        is_replaced = _signal.getsignal(SIGTERM) is not self._python_handler  # the service has set another since
        has_arrived = handler == SIG_IGN and self._checks_left >= 0 and not is_replaced
        if has_arrived or (handler == _STAND_IN and not keep_listening):
            displaced = _Action()
            _sigaction(SIGTERM, addressof(original), addressof(displaced))
            has_arrived = displaced[0] == SIG_IGN
        return has_arrived

    def resend(self) -> None:
        if os.getpid() == self._pid:  # a forked child inherits the ignored state, but the signal was not for it
            os.kill(self._pid, SIGTERM)


def _current() -> Any:
    action = _Action()
    _sigaction(SIGTERM, 0, addressof(action))
    return action
