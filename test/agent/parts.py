"""Calls one part of the agent directly. Takes the agent's folder and the name of a case, and prints what was seen."""

import functools
import gc
import json
import os
import queue
import signal
import sys
import tempfile
import threading
import types
import weakref

sys.path.insert(0, sys.argv[1])
from podbreak_agent import native, source
from podbreak_agent.debugger.breakpoints import Breakpoints
from podbreak_agent.execution import Execution
from podbreak_agent.functions import find_function
from podbreak_agent.library import Application
from podbreak_agent.scope import work
from podbreak_agent.scope.request_stack import stack_of

TOO_DEEP = "-" * 20_000 + "1"


@functools.lru_cache
def cached():  # mark: cached
    pass


def cached_function():
    return find_function("__main__.cached")


def on_agents_thread(function):
    results = queue.SimpleQueue()
    native.start_thread(lambda: results.put(function()))
    return results.get(timeout=30)


def slow_request():
    request = types.SimpleNamespace(work=work.Work(), loop=None)
    is_waiting, may_end, references = threading.Event(), threading.Event(), []

    def handle():
        cart = {"book"}
        references.append(weakref.ref(cart))
        is_waiting.set()
        may_end.wait()

    gc.disable()
    thread = threading.Thread(target=work.run, args=(request.work, None, handle))
    thread.start()
    is_waiting.wait()
    names = on_agents_thread(lambda: [frame.f_code.co_name for frame in stack_of(request, Application([]))])
    may_end.set()
    thread.join()
    return {"was_found": "handle" in names, "is_freed": references[0]() is None}


def breakpoints_sending_to(events):
    return Breakpoints(types.SimpleNamespace(send=events.append, patience=int), True, None)


def line_breakpoint(**fields):
    line = cached.__wrapped__.__code__.co_firstlineno
    return {
        "id": "1",
        "file": __file__,
        "line": line,
        "enabled": True,
        "condition": None,
        "log_message": None,
        **fields,
    }


def deep_code():
    wanted = [line_breakpoint(condition=TOO_DEEP), line_breakpoint(id="2", log_message=f"{{{TOO_DEEP}}}")]
    return {
        "breakpoints": [each["error"]["code"] for each in breakpoints_sending_to([]).replace(wanted)],
        "exec": Execution(TOO_DEEP, 5, True).run()["error"],
    }


def errors_across_a_patch():
    events = []
    breakpoints = breakpoints_sending_to(events)

    def fail_once():
        breakpoints.replace([line_breakpoint(condition="1 / 0")])
        breakpoints.hit_at(sys._getframe(), *breakpoints.by_place)
        breakpoints.report_counts()

    fail_once()
    with open(__file__) as own:
        setattr(sys, source.PATCH, {"texts": {os.path.realpath(__file__): own.read()}})
    fail_once()
    return [each["errors"] for each in events]


def alarm_during_a_read():
    """Opening a pipe that has no writer blocks, so an alarm is sure to come meanwhile."""

    def time_out(_, frame):
        if frame.f_code.co_name == "content":
            signal.setitimer(signal.ITIMER_REAL, 0)
            raise TimeoutError("the service's limit")

    signal.signal(signal.SIGALRM, time_out)
    with tempfile.TemporaryDirectory() as folder:
        os.mkfifo(f"{folder}/shop.py")
        signal.setitimer(signal.ITIMER_REAL, 0.05, 0.05)
        try:
            return source.read_from_disk(f"{folder}/shop.py")
        except Exception as error:
            return type(error).__name__


print(json.dumps(globals()[sys.argv[2]]()))
