"""Errors for the host, and the agent's own faults."""

from __future__ import annotations

import sys
from collections import deque

TYPE_CHECKING = False
if TYPE_CHECKING:
    from .protocol import RemoteError

# The agent's own faults. They go to the host, never to the service's log.
diagnostics: deque[str] = deque(maxlen=10)
fault_count = [0]


class AgentError(Exception):
    """An error with one of podbreak's codes."""

    def __init__(self, code: str, message: str, hint: str) -> None:
        super().__init__(message)
        self.fields: RemoteError = {"code": code, "message": message, "hint": hint}


def record_fault(*_: object) -> str:
    """Adds the exception being handled to `diagnostics`, with where it was raised, and returns that line."""
    error, traceback = sys.exc_info()[1:]
    places = []
    while traceback:
        places.append(f"{traceback.tb_frame.f_code.co_filename}:{traceback.tb_lineno}")
        traceback = traceback.tb_next
    diagnostics.append(f"{error!r:.300} at {' < '.join(reversed(places[-4:]))}")
    fault_count[0] += 1
    return diagnostics[-1]


def to_remote_error(error: BaseException) -> RemoteError:
    if not isinstance(error, AgentError):
        error = AgentError(
            "INTERNAL", f"The agent failed: {record_fault()}", "This is a bug in podbreak. Please report it."
        )
    return {**error.fields, "diagnostics": list(diagnostics)}
