"""The modules that the program will get. Hooks must go into those, and the agent's own imports may give copies."""

from __future__ import annotations

import builtins

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


def module(name: str) -> Any:
    """The program has yet to start, so its folder is not on the path, and it has no other thread."""
    return builtins.__import__(name)
