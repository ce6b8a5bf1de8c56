"""The agent's fork hooks. Python cannot unregister them, so they stay after the agent has gone, and then do nothing."""

from __future__ import annotations

import os
import sys
from types import SimpleNamespace

from . import guard, native, source
from .guard import interruption

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

# Each is called in a forked child, which inherits the agent's breakpoints but not the threads that would resume it.
in_child: list[Callable[[], None]] = []


def _hook(callback: Callable[..., object]) -> Callable[..., object]:
    """Guards a fork hook. CPython drops what such hooks raise, and a server written in C forks with no Python frame."""
    return guard.hook(lambda _, *arguments: callback(*arguments), drops_errors=lambda *_: True, depth=0)


def _is_about_threads(warning: str) -> bool:
    if "is multi-threaded, use of fork" not in warning:
        return False
    allow_warning()
    return True


_FILTER = ("ignore", SimpleNamespace(match=_hook(_is_about_threads)), DeprecationWarning, None, 0)


def _silence_warning() -> None:
    """From 3.12, CPython warns of a fork in a process with threads. This hides that if the others are the agent's."""
    if len(sys._current_frames()) > 1 and len(native.service_stacks()) == 1:
        allow_warning()
        source.warning_filters().insert(0, _FILTER)


def allow_warning() -> None:
    filters = source.warning_filters()
    if _FILTER in filters:
        filters.remove(_FILTER)


def _begin_child() -> None:
    native.own_threads.clear()  # the child's new threads may get the same idents
    interruption.forget()
    allow_warning()
    for callback in in_child:
        callback()


os.register_at_fork(after_in_child=_hook(_begin_child))
if sys.version_info >= (3, 12):
    os.register_at_fork(before=_hook(_silence_warning))
