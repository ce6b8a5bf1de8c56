"""Keeps two podbreaks out of one process. Every release must keep this attribute and its shape."""

from __future__ import annotations

import sys
import time

from . import native
from .errors import AgentError

ATTRIBUTE = "_podbreak_claims"  # on `sys`: {purpose: (owner, unique object)}
PATCHES = "_podbreak_patch_claims"  # the same for patches, which do not conflict with another podbreak's probes
HANDOVER_S = 1.0  # an agent whose host has just gone may still be switching off


class Claim:
    """A process has one owner at a time, who may hold one claim for each purpose. A claim is not held until `take`."""

    def __init__(self, owner: str, purpose: str, attribute: str = ATTRIBUTE) -> None:
        self._claims: dict[str, tuple[str, object]] = vars(sys).setdefault(attribute, {})
        self._problem = "has patched" if attribute == PATCHES else "session is attached to"
        self._purpose, self._entry = purpose, (owner, object())

    def take(self) -> None:
        deadline = time.monotonic() + HANDOVER_S
        while not self._try():
            if time.monotonic() > deadline:
                raise AgentError(
                    "ALREADY_ATTACHED",
                    f"Another podbreak {self._problem} this process.",
                    "End that session first. If its client has gone, the process is free within 15 s.",
                )
            native.sleep(0.02)

    def _try(self) -> bool:
        if self._claims.setdefault(self._purpose, self._entry) is not self._entry:
            return False
        if all(owner == self._entry[0] for owner, _ in list(self._claims.values())):
            return True
        self.release()
        return False

    def release(self) -> None:
        if self._claims.get(self._purpose) is self._entry:
            del self._claims[self._purpose]
