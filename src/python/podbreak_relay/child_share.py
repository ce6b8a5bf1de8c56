"""Leaves most of a container's headroom to the service, which may be about to start many more children."""

from __future__ import annotations

from . import limits
from .errors import RelayError

SHARE = 0.25  # of what would be free with no child attached
# What one attached child keeps, in its own process and in the relay.
COSTS: dict[limits.Limit, int] = {"pids": 5, "memory": 10 << 20}


def require(pid: int, others: int) -> None:
    """Raises unless the child fits in the share, beside so many other attached children."""
    for controller, cost in COSTS.items():
        free = limits.free(controller, pid)
        if free is not None and (others + 1) * cost > (free + others * cost) * SHARE:
            raise RelayError(
                "LIMIT_EXCEEDED",
                f"Child processes may take only {SHARE:.0%} of what the {controller} limit leaves.",
                "Raise the limit, or name one process by its pid.",
                controller,
            )
