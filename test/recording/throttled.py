"""Records a call on clocks that it moves itself. Prints the limit, and the recorder's own seconds at the end."""

import itertools
import json
import os
import sys

sys.path.insert(0, sys.argv[1])
from podbreak_agent.library import Application
from podbreak_agent.recorder import recording
from podbreak_agent.recorder.functions import Functions

ROOT = os.path.join(os.path.dirname(__file__), "../fixtures/orders")
sys.path.insert(0, ROOT)
import shipping  # noqa: E402

cpu_share, turns = float(sys.argv[2]), int(sys.argv[3])
ticks = itertools.count()
recording.perf_counter = lambda: next(ticks) / 100
recording.process_time = lambda: recording.perf_counter() * cpu_share

taken = recording.Recording(Functions(Application([ROOT])), None, turns, False, lambda: sys.settrace(None))


def trace(frame, event, _):
    if event == "line":
        taken.on_line(frame, frame.f_lineno)
    return trace


taken.begin()
sys.settrace(trace)
shipping.quote("DE", 1000 * turns)
sys.settrace(None)
print(json.dumps([taken.limit, round(taken.own_seconds)]))
