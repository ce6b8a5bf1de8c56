"""Stops where a test fails, before its fixtures are torn down. PYTEST_DONT_REWRITE"""

from __future__ import annotations

import os
import sys

from ..debugger import post_mortem
from . import entry, program

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from typing import Any

NAME = "_podbreak_pytest_plugin"

# Flags that switch off other plugins, by the name of each one's option. xdist's workers would run the test without this
# plugin, coverage takes the trace function, and a time-out would end a stop.
SWITCHES = {"numprocesses": "--numprocesses=0", "no_cov": "--no-cov", "timeout": "--timeout=0"}

_stop_on_entry = _stop_at_failure = False


def install(stop_on_entry: bool, stop_at_failure: bool) -> None:
    global _stop_on_entry, _stop_at_failure
    _stop_on_entry, _stop_at_failure = stop_on_entry, stop_at_failure
    sys.modules[NAME] = __spec__.loader.load(__name__)  # type: ignore[union-attr, name-defined, unused-ignore]
    os.environ["PYTEST_PLUGINS"] = ",".join(filter(None, [os.environ.get("PYTEST_PLUGINS"), NAME]))


def pytest_load_initial_conftests(early_config: Any, args: list[str]) -> Iterator[None]:
    theirs = os.environ.pop("PYTEST_PLUGINS").rpartition(",")[0]
    if theirs:
        os.environ["PYTEST_PLUGINS"] = theirs
    options = early_config.known_args_namespace
    end = args.index("--") if "--" in args else len(args)
    args[end:end] = [flag for name, flag in SWITCHES.items() if _is_from_its_plugin(name, early_config)]
    options.no_cov = True  # pytest-cov starts in this very hook, from the options that are parsed already
    yield


# What `pytest.hookimpl` would set; pytest is not imported yet. As a wrapper, it runs before every other plugin's.
vars(pytest_load_initial_conftests)["pytest_impl"] = {"hookwrapper": True, "tryfirst": True}


def _is_from_its_plugin(option: str, config: Any) -> bool:
    """Whether the option exists and is the expected plugin's. Another plugin may have a `--timeout` of its own."""
    return hasattr(config.known_args_namespace, option) and (option != "timeout" or "pytest_timeout" in sys.modules)


def pytest_runtest_call(item: Any) -> None:
    global _stop_on_entry
    test = program.module("inspect").unwrap(getattr(item, "function", len))
    if _stop_on_entry and (code := getattr(test, "__code__", None)):
        _stop_on_entry = False
        entry.stop_at(lambda frame: frame.f_code is code, in_libraries=True)


def pytest_exception_interact(call: Any) -> None:
    error = call.excinfo.value
    if type(error).__name__ == "CollectError" and error.__cause__:  # a test module that cannot be imported
        error = error.__cause__
    if _stop_at_failure:
        post_mortem(error)
