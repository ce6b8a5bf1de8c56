"""Beats a gunicorn worker's heartbeat for it while it is paused, and only then.

This runs here rather than in the worker, so that it goes on when an evaluation holds the GIL.
"""

from __future__ import annotations

import _thread
import os
import select
import time

PAUSED = b"1"
INTERVAL_MS = 250


def start(descriptors: list[int]) -> None:
    """Starts a thread that owns the descriptors: the agent's socket for pause reports, then the heartbeat files."""
    _thread.start_new_thread(_run, (descriptors[0], descriptors[1:]))


def _run(pipe: int, files: list[int]) -> None:
    try:
        if files:
            _act_as_owner(files[0])
        watch, paused = select.poll(), False
        watch.register(pipe, select.POLLIN)
        while True:
            if watch.poll(INTERVAL_MS if paused else None):
                reports = os.read(pipe, 4096)
                if not reports:
                    return
                paused = reports.endswith(PAUSED)
            now = time.monotonic()  # the clock that gunicorn's master compares the file's time with
            for file in files:
                os.utime(file, (now, now))
    finally:
        for descriptor in (pipe, *files):
            os.close(descriptor)


def _act_as_owner(file: int) -> None:
    """Only its owner may set a file's time, unless root kept CAP_FOWNER. `setfsuid` changes this thread alone."""
    owner = os.fstat(file).st_uid
    if owner != os.geteuid():
        import ctypes

        ctypes.CDLL(None).setfsuid(owner)
