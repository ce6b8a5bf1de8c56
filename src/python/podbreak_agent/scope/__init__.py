"""Request scope in a server that is already running: tells probes which request the running code works for.

While any probe watches, the application's entry point and the thread pools are wrapped. The wrappers only pass values
on. Whatever decides or records runs inside the guard.
"""

from __future__ import annotations

from ..errors import AgentError
from . import applications, dispatch, pools
from .patches import Patches

TYPE_CHECKING = False
if TYPE_CHECKING:
    from .watcher import Watcher

_patches = Patches()
_users: dict[object, None] = {}


def watch(watcher: Watcher) -> bool:
    """Starts telling the watcher of requests. With no application to wrap, it returns False or raises if required."""
    _users[watcher] = dispatch.watchers[watcher] = None
    refresh()
    found = [*applications.wrap_frameworks(_patches), *applications.wrap_others(_patches)]
    if not found and watcher.wanted["is_required"]:
        raise AgentError(
            "UNSUPPORTED_APPLICATION",
            "No WSGI or ASGI application was found in the process, so its requests cannot be told apart.",
            "Choose no requests. A condition on a line works in any process.",
        )
    return bool(found)


def follow_pools(user: object) -> None:
    """Wraps only the thread pools, for a probe that follows a call and needs no request."""
    _users[user] = None
    refresh()


def refresh() -> None:
    """Call on each tick. It wraps what the service has imported meanwhile."""
    if _users:
        pools.wrap_pools(_patches)
    if dispatch.watchers:
        applications.wrap_frameworks(_patches)
    if any(watcher.wants_failures for watcher in list(dispatch.watchers)):
        from . import failure_hooks

        failure_hooks.install(_patches)
    _unwrap_if_unused()  # the last user may have left meanwhile


def leave(user: object) -> None:
    dispatch.watchers.pop(user, None)  # type: ignore[call-overload]
    _users.pop(user, None)
    _unwrap_if_unused()


def _unwrap_if_unused() -> None:
    if not _users:
        _patches.undo()
        if dispatch.watchers:  # another agent's thread added a watcher meanwhile; `refresh` wraps the rest again
            applications.wrap_others(_patches)
