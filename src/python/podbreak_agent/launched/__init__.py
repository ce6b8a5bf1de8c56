"""What differs in a process that podbreak started. Its main thread runs `begin` just before the program."""

from __future__ import annotations

import io
import sys

from . import crashes, entry, program

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from ..protocol import LaunchSettings


def begin(settings: LaunchSettings, at_exit: Callable[[], None]) -> None:
    kind, stop_on_entry, stop_at_failure = settings["kind"], settings["stop_on_entry"], settings["stop_at_failure"]
    if isinstance(sys.stdout, io.TextIOWrapper) and not sys.stdout.line_buffering:
        sys.stdout.reconfigure(line_buffering=True)  # as on a terminal, so that a stop shows all that was printed
    program.module("atexit").register(at_exit)
    if kind == "pytest":
        from . import pytest_plugin

        pytest_plugin.install(stop_on_entry, stop_at_failure)
    elif stop_on_entry and kind == "command":
        entry.stop_at(lambda _: True, in_libraries=False)
    elif stop_on_entry:
        entry.stop_at(lambda frame: frame.f_globals.get("__name__") == "__main__", in_libraries=True)
    if stop_at_failure and kind == "child":
        crashes.watch_process_target()
    elif stop_at_failure and kind != "pytest":
        crashes.watch_replaced_hook()
    if stop_at_failure and kind == "command":
        from . import failing_exit

        failing_exit.watch()
