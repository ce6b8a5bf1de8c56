"""Errors for the host."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from .protocol import RemoteError


class RelayError(Exception):
    """An error with one of podbreak's codes. `blocker` is a short key that the host can act on."""

    def __init__(self, code: str, message: str, hint: str, blocker: str = "") -> None:
        super().__init__(message)
        self.fields: RemoteError = {"code": code, "message": message, "hint": hint, "blocker": blocker}


def exited(pid: int) -> RelayError:
    return RelayError("TARGET_NOT_RUNNING", f"Process {pid} has exited.", "Try again.")


def to_remote_error(error: BaseException) -> RemoteError:
    if isinstance(error, RelayError):
        return error.fields
    if isinstance(error, RuntimeError) and "new thread" in str(error):
        hint = "Raise its pids limit, or its user's limit on processes."
        return RelayError("LIMIT_EXCEEDED", "The container lets no further thread start.", hint, "pids").fields
    return RelayError("INTERNAL", f"The relay failed: {error!r}", "This is a bug in podbreak. Please report it.").fields
