"""What differs in a process that podbreak started. Its main thread runs `begin` just before the program."""

from __future__ import annotations

import io
import sys
import warnings

from . import crashes, entry


def begin(kind: str, stop_on_entry: bool, stop_at_failure: bool) -> None:
    """`kind` is script, module, code, pytest or command; a child of the program has `child`."""
    if isinstance(sys.stdout, io.TextIOWrapper) and not sys.stdout.line_buffering:
        sys.stdout.reconfigure(line_buffering=True)  # as on a terminal, so that a stop shows all that was printed
    # The threads are the agent's.
    warnings.filterwarnings("ignore", r"This process \(pid=\d+\) is multi-threaded", DeprecationWarning)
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
