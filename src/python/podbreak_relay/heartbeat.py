"""Beats a gunicorn worker's heartbeat while it is paused, or a child that it may be waiting for is, and only then.

This runs here rather than in the worker, so that it goes on when an evaluation holds the GIL.
"""

from __future__ import annotations

import _thread
import os
import select
import time

from . import procfs

PAUSED = b"1"
INTERVAL_MS = 250

_paused: dict[int, list[int]] = {}  # by the socket that reports the pause: the process and its ancestors


def start(pid: int, descriptors: list[int]) -> None:
    """Starts a thread that owns the descriptors: the agent's socket for pause reports, then the heartbeat files."""
    _thread.start_new_thread(_run, (pid, descriptors[0], descriptors[1:]))


def _run(pid: int, pipe: int, files: list[int]) -> None:
    try:
        if files:
            _act_as_owner(files[0])
        watch = select.poll()
        watch.register(pipe, select.POLLIN)
        while True:
            is_due = False
            if watch.poll(INTERVAL_MS if files else None):
                reports = os.read(pipe, 4096)
                if not reports:
                    return
                if not reports.endswith(PAUSED):
                    is_due = _paused.pop(pipe, None) is not None
                elif pipe not in _paused:
                    _paused[pipe] = [pid, *procfs.ancestors(pid)]
            if is_due or any(pid in lineage for lineage in list(_paused.values())):
                now = time.monotonic()  # the clock that gunicorn's master compares the file's time with
                for file in files:
                    os.utime(file, (now, now))
    finally:
        _paused.pop(pipe, None)
        for descriptor in (pipe, *files):
            os.close(descriptor)


def _act_as_owner(file: int) -> None:
    """Only its owner may set a file's time, unless root kept CAP_FOWNER. `setfsuid` changes this thread alone."""
    owner = os.fstat(file).st_uid
    if owner != os.geteuid():
        import ctypes

        ctypes.CDLL(None).setfsuid(owner)
