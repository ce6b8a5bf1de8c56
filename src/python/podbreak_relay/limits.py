"""What to do when the room under a limit cannot be read: refuse if the runtime has set that limit, else report it."""

from __future__ import annotations

import os

from . import cgroups, procfs
from .errors import RelayError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Literal

    Limit = Literal["memory", "pids"]

READERS: dict[Limit, Callable[[int], int | None]] = {"memory": cgroups.free_bytes, "pids": cgroups.free_threads}

# From the host: `memory` and `pids` for the limits that the runtime has set, and `helper` if a helper container
# would count against the same memory.
declared: set[str] = set()


def free(limit: Limit, pid: int) -> int | None:
    """What is left under the limit, or None if no limit is known. Raises if a declared limit cannot be read."""
    room = READERS[limit](pid)
    # A sandbox, or a limit on the pod alone, can show no memory limit where there is one.
    is_hidden = room is None or (limit == "memory" and room == cgroups.UNLIMITED)
    if is_hidden and limit in declared and procfs.owner(pid):
        raise RelayError(
            "LIMIT_EXCEEDED",
            f"The container has a {limit} limit, but its cgroup files do not show how much of that is left, so "
            f"process {pid} cannot be entered safely. Nothing in it was changed.",
            "Let the container read its own /sys/fs/cgroup, or run it without that limit.",
            limit,
        )
    return None if room == cgroups.UNLIMITED else room


def unchecked(pids: list[int]) -> list[Limit]:
    """The limits that cannot be read and were not declared, for any of the processes or for the relay."""
    return [
        limit
        for limit, read in READERS.items()
        if limit not in declared and any(read(pid) is None and procfs.owner(pid) for pid in [os.getpid(), *pids])
    ]
