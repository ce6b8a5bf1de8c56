"""The error that the injector raises when it does not enter a process."""

from __future__ import annotations

PTRACE_DENIED = "PTRACE_DENIED"
UNSUPPORTED_PYTHON = "UNSUPPORTED_PYTHON"
INJECTION_FAILED = "INJECTION_FAILED"
TARGET_NOT_RUNNING = "TARGET_NOT_RUNNING"


class Refusal(Exception):
    """Why a process was not entered. It is left running as it was."""

    def __init__(self, code: str, blocker: str, message: str, hint: str) -> None:
        super().__init__(message)
        self.code = code
        self.blocker = blocker
        self.message = message
        self.hint = hint


def exited(pid: int) -> Refusal:
    return Refusal(TARGET_NOT_RUNNING, "exited", f"Process {pid} has exited.", "List the processes again.")


def stopped(pid: int) -> Refusal:
    return Refusal(
        TARGET_NOT_RUNNING, "stopped", f"Process {pid} is stopped by a signal.", f"Resume it with `kill -CONT {pid}`."
    )
