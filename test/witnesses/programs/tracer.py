"""Another tracer, as coverage is, sees each of its lines once. From 3.12 half of the monitoring slots are taken too."""

import sys

from witness import Stumble, expect, run, stumbling

lines, first = [], []


def trace(frame, event, _):
    if frame.f_code.co_name != "work":
        return None
    if event == "line":
        lines.append(frame.f_lineno)
    return trace


def work():
    with stumbling:
        raise Stumble  # mark: probe
    return 1


def turn():
    lines.clear()
    work()
    first[:] = first or lines
    expect((sys.gettrace(), lines), (trace, first), "the trace")


for slot in (1, 2, 4) if hasattr(sys, "monitoring") else ():
    sys.monitoring.use_tool_id(slot, "another tool")
sys.settrace(trace)
run(turn)
