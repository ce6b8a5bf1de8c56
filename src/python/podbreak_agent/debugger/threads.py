"""The service's threads, and which of them may be paused."""

from __future__ import annotations

from .. import native
from ..errors import AgentError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ..library import Application
    from ..protocol import ThreadsResultItem

# uvicorn's supervisor kills a worker whose thread in this function does not answer within 5 s.
UVICORN_PING_FUNCTION = "always_pong"


def list_threads(application: Application) -> list[ThreadsResultItem]:
    names = native.thread_names()
    return [
        {
            "thread": ident,
            "name": names.get(ident, "MainThread" if index == 0 else "native"),
            "busy": _is_busy(calls, application),
        }
        for index, (ident, calls) in enumerate(native.service_stacks().items())
    ]


def choose_thread(ident: int | None, application: Application, held: set[int]) -> tuple[int, native.Stack]:
    """The thread asked for; else one that is in application code, else the oldest."""
    stacks = native.service_stacks()
    if ident in stacks and _answers_uvicorn_pings(stacks[ident]):
        raise AgentError(
            "INVALID_ARGUMENT", "uvicorn kills the worker if that thread is paused.", "Pause another thread."
        )
    free = [
        each
        for each in stacks
        if each not in held and not _answers_uvicorn_pings(stacks[each]) and ident in (None, each)
    ]
    if not free:
        raise AgentError("INVALID_ARGUMENT", "That thread has ended, or is stopped already.", "List the threads again.")
    chosen = max(free, key=lambda each: _is_busy(stacks[each], application))
    return chosen, stacks[chosen]


def _answers_uvicorn_pings(calls: native.Stack) -> bool:
    return any(code.co_name == UVICORN_PING_FUNCTION for code, _ in calls)


def _is_busy(calls: native.Stack, application: Application) -> bool:
    """Whether the thread is in a function of the application.

    Module-level code does not count, since the script that started the server is always on the stack.
    """
    return any(code.co_name != "<module>" and application.owns(code.co_filename) for code, _ in calls)
