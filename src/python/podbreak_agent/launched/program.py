"""Imports modules as the launched program does. Hooks must go into those, and the agent's imports may give copies."""

from __future__ import annotations

import builtins

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


def module(name: str) -> Any:
    """Safe only before the program starts, while its folder is not on the path and it has no other thread."""
    return builtins.__import__(name)
