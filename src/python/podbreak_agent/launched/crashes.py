"""Stops on crashes that never reach the debugger's `sys.excepthook`."""

from __future__ import annotations

import sys

from .. import native
from ..debugger import post_mortem
from . import program

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


def watch_replaced_hook() -> None:
    """Typer and Rich replace `sys.excepthook`. This stops at exit instead, on the exception in `sys.last_value`."""
    debuggers_hook, was_called = sys.excepthook, False

    def hook(*arguments: Any) -> None:
        nonlocal was_called
        was_called = True
        debuggers_hook(*arguments)

    def at_exit() -> None:
        if not was_called and sys.excepthook is not hook:
            _stop_at(getattr(sys, "last_value", None))

    sys.excepthook = hook
    program.module("atexit").register(at_exit)


def watch_process_target() -> None:
    """Stops on what a `multiprocessing.Process` target raises, which that class would only print before it exits."""
    traceback = program.module("traceback")
    print_exc = traceback.print_exc
    if native.is_own(print_exc.__code__):
        return  # a forked child has inherited the patch

    def stop_and_print(*arguments: Any, **options: Any) -> None:
        if sys._getframe(1).f_globals.get("__name__") == "multiprocessing.process":
            _stop_at(sys.exc_info()[1])
        print_exc(*arguments, **options)

    traceback.print_exc = stop_and_print


def _stop_at(error: BaseException | None) -> None:
    if isinstance(error, Exception):
        post_mortem(error)
