"""Keeps the copy of a pod up, with its application yet to start, for as long as a relay runs in it.

`idle` is the container's command, with the original's as its arguments. Where only the image knows the command, that
is left alone, and `idle` is the `sitecustomize` of the first Python that it starts. The host appends one call.
"""

import os
import sys
import time

NAME = b"podbreak-keeper"  # the host's COPY_MARK
RELAY_MARK = b"-".join([b"podbreak", b"relay"])  # in one piece, it would have this program taken for a relay
FIRST_RELAY_S = 60
LAST_RELAY_S = 5


def idle() -> None:
    with open("/proc/self/comm", "wb") as name:
        name.write(NAME)
    deadline = time.monotonic() + FIRST_RELAY_S
    while time.monotonic() < deadline:
        time.sleep(1)
        if any(RELAY_MARK in _read(pid, "cmdline") for pid in _others()):
            deadline = time.monotonic() + LAST_RELAY_S
    os._exit(1)  # so that a script which waits for this process does not go on as if it had done its work


def report() -> None:
    """Once `idle` runs, prints how the container's first process was started."""
    import json

    while not (idling := [pid for pid in _others() if _read(pid, "comm").strip() == NAME]):
        time.sleep(0.05)
    command, entries = ([*map(os.fsdecode, _read("1", name).split(b"\0")[:-1])] for name in ("cmdline", "environ"))
    # A script that is still running is run again from its start. One that has become Python has done its part.
    cwd = os.readlink("/proc/1/cwd") if "1" in idling else os.getcwd()
    json.dump({"command": command, "cwd": cwd, "env": dict(entry.partition("=")[::2] for entry in entries)}, sys.stdout)


def record_path() -> None:
    """Runs in an init container, where the image's own PYTHONPATH has not been replaced."""
    with open("/dev/termination-log", "w") as log:
        log.write(os.environ.get("PYTHONPATH", ""))


def _others() -> list[str]:
    return [name for name in os.listdir("/proc") if name.isdigit() and int(name) != os.getpid()]


def _read(pid: str, name: str) -> bytes:
    try:
        with open(f"/proc/{pid}/{name}", "rb") as file:
            return file.read()
    except OSError:
        return b""
