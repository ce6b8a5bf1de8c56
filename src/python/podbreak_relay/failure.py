from __future__ import annotations


class Failure(Exception):
    """An error with one of podbreak's codes. `blocker` is a short key that the host can act on."""

    def __init__(self, code: str, message: str, hint: str, blocker: str = "") -> None:
        super().__init__(message)
        self.fields = {"code": code, "message": message, "hint": hint, "blocker": blocker}


def fields_of(error: BaseException) -> dict[str, str]:
    if isinstance(error, Failure):
        return error.fields
    if isinstance(error, RuntimeError) and "new thread" in str(error):
        hint = "Raise its pids limit, or its user's limit on processes."
        return Failure("LIMIT_EXCEEDED", "The container lets no further thread start.", hint, "pids").fields
    return Failure("INTERNAL", f"The relay failed: {error!r}", "This is a bug in podbreak. Please report it.").fields
