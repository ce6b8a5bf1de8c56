"""A pool can install `threading`'s trace hook around each task, as gevent's does."""

import sys
import threading

from witness import Stumble, expect, run, stumbling


def task():
    with stumbling:
        raise Stumble  # mark: probe
    return "done"


def turn():
    sys.settrace(threading._trace_hook)
    try:
        expect(task(), "done", "the result")
    finally:
        sys.settrace(None)


run(turn)
