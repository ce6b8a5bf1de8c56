"""Notices a SIGTERM that comes while a thread is held, so that the thread can be let go before the server drains.

Only the main thread may set a handler in Python, and it may be the one that is held. So while any is, the C library's
`sigignore` stands in as the handler. All it does is mark the signal as ignored, which the agent sees on its next tick.
The service's handler is then put back, and the signal is sent again.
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

LOOKS = 3

_sigaction = c_function("sigaction", INT, INT, WORD, WORD)
_STAND_IN = address_of("sigignore")
_Action = WORD * 32  # a `struct sigaction`, which begins with the handler


class Termination:
    def __init__(self) -> None:
        self._pid = os.getpid()
        self._original: Any = None
        self._in_python: object = None
        self._looks_left = 0

    def listen(self) -> None:
        """With no handler, the process ends or ignores the signal whatever is held, so there is nothing to do."""
        action = _current()
        if action[0] not in (SIG_DFL, SIG_IGN, _STAND_IN):
            self._original, self._in_python = _Action(*action), _signal.getsignal(SIGTERM)
            self._looks_left, action[0] = LOOKS, _STAND_IN
            _sigaction(SIGTERM, addressof(action), 0)

    def check(self, go_on: bool) -> bool:
        """For each tick. Returns whether the signal has come; the caller must then `resend` it.

        It looks again after it has stopped listening, in case the stand-in was running just then.
        """
        if self._original is None:
            return False
        original, handler = self._original, _current()[0]
        self._looks_left = LOOKS if handler == _STAND_IN else self._looks_left - 1
        is_replaced = _signal.getsignal(SIGTERM) is not self._in_python  # the service has set another since
        has_come = handler == SIG_IGN and self._looks_left >= 0 and not is_replaced
        if has_come or (handler == _STAND_IN and not go_on):
            displaced = _Action()
            _sigaction(SIGTERM, addressof(original), addressof(displaced))
            has_come = displaced[0] == SIG_IGN
        return has_come

    def resend(self) -> None:
        if os.getpid() == self._pid:  # a forked child inherits the mark, but the signal was not for it
            os.kill(self._pid, SIGTERM)


def _current() -> Any:
    action = _Action()
    _sigaction(SIGTERM, 0, addressof(action))
    return action
