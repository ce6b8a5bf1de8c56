"""Makes the Python processes that this one starts join the session before they run.

A forked child connects to the relay itself. A child that runs another program gets the relay's start-up hook on its
PYTHONPATH. The entry is added as the child starts, so this process's own environment does not change.
"""

from __future__ import annotations

import os
import sys

from .. import native
from ..guard import interruption
from . import programs

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ..protocol import FollowedChildren


class Children:
    def __init__(self, settings: FollowedChildren) -> None:
        self._settings, self.wait = settings, settings["wait"]

    def start(self) -> None:
        if os.access(self._settings["path"], os.R_OK):  # another user may not read it
            programs.add_hook(self._settings["path"], self._settings["any_program"])

    def off(self) -> None:
        """Takes no lock, since it also runs in a forked child."""
        programs.remove_hook(self._settings["path"])

    def wants_fork(self) -> bool:
        """Whether this forked child should join the session. Call it in the child.

        It does not if it only runs another program, or if the user's expression has forked it. A child that C code has
        forked joins only with `any_program`.
        """
        callers = [frame.f_code for frame in native.stack(sys._getframe())]
        if any(code.co_name == "_execute_child" or interruption.is_work(code) for code in callers):
            return False
        names = next((code.co_names for code in callers if not native.is_own(code)), ())
        return self._settings["any_program"] or any(name.endswith("fork") for name in names)

    def connect_fork(self, seconds: float | None) -> None:
        payload = compile(self._settings["payload"], f"{native.OWN_FILES}/payload.py", "exec", dont_inherit=True)
        exec(payload, {"WAIT_S": seconds})
