"""Errors for the host, and the agent's own faults."""

from __future__ import annotations

import sys
from collections import deque

# The agent's own faults. They go to the host, never to the service's log.
diagnostics: deque[str] = deque(maxlen=10)
fault_count = [0]


class Failure(Exception):
    """An error with one of podbreak's codes."""

    def __init__(self, code: str, message: str, hint: str) -> None:
        super().__init__(message)
        self.fields = {"code": code, "message": message, "hint": hint}


def record_fault(*_: object) -> str:
    """Keeps the exception being handled, with where it was raised."""
    error, traceback = sys.exc_info()[1:]
    places = []
    while traceback:
        places.append(f"{traceback.tb_frame.f_code.co_filename}:{traceback.tb_lineno}")
        traceback = traceback.tb_next
    diagnostics.append(f"{error!r:.300} at {' < '.join(reversed(places[-4:]))}")
    fault_count[0] += 1
    return diagnostics[-1]


def fields_of(error: BaseException) -> dict[str, object]:
    if not isinstance(error, Failure):
        error = Failure(
            "INTERNAL", f"The agent failed: {record_fault()}", "This is a bug in podbreak. Please report it."
        )
    return {**error.fields, "diagnostics": list(diagnostics)}
