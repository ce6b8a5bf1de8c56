"""A child that is forked at any moment can import, runs free of every probe, and ends."""

import os
import signal
import sys
import warnings

from witness import Stumble, expect, run, stumbling

warnings.filterwarnings("ignore", ".*use of fork")


def work():
    with stumbling:
        raise Stumble  # mark: probe


def child(code):
    signal.alarm(20)
    for name in ("json", "ast", "dis", "ctypes", "socket"):
        __import__(name)
    work()
    tools = [sys.monitoring.get_tool(slot) for slot in range(6)] if hasattr(sys, "monitoring") else []
    expect((sys.gettrace(), any(tools), work.__code__ is code), (None, False, True), "probes in the child")
    os._exit(0)


def turn():
    work()
    children.append(os.fork() or child(CODE))
    if len(children) > 2:
        expect(os.waitpid(children.pop(0), 0)[1], 0, "a child's status")


CODE, children = work.__code__, []
run(turn)
