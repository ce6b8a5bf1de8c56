"""Begins a request at each point where a thread can overtake a recorder's tick. Prints the steps recorded each time."""

import itertools
import json
import os
import sys
import threading
import types

sys.path.insert(0, sys.argv[1])
from podbreak_agent import scope
from podbreak_agent.recorder import Recorder
from podbreak_agent.scope import wsgi

FAILING = {"only": [], "status": {"low": 500, "high": 599}, "slower_than": None}
SETTINGS = {
    "roots": [os.path.join(os.path.dirname(__file__), "../fixtures/orders")],
    "place": None,
    "requests": {**FAILING, "skips_health_checks": False, "is_required": False},
    "only_raising": False,
    "turns": 5,
    "expires_in": 60,
    "masked": True,
}
sys.path.insert(0, SETTINGS["roots"][0])
import shipping  # noqa: E402


def application(environ, start_response):
    shipping.dawdle(0)
    shipping.stamp("7")
    start_response(environ["PATH_INFO"][1:], [])
    return []


def serve(status):
    environ = {"REQUEST_METHOD": "GET", "PATH_INFO": f"/{status}"}
    thread = threading.Thread(target=wsgi.wrap(application), args=(environ, lambda *_: None))
    thread.start()
    thread.join()


def steps_when_overtaken(point, status):
    """None if the tick has no such point. The failing request comes afterwards if it is not the one that overtakes."""
    sent, points = [], itertools.count()
    recorder = Recorder(types.SimpleNamespace(send_made=lambda make: sent.append(make())), "probe", SETTINGS)
    recorder.start()
    scope.watch(recorder)
    serve(200)

    def overtake(frame, event, _):
        if event != "c_call" and "/scope/" not in frame.f_code.co_filename and next(points) == point:
            serve(status)

    sys.setprofile(overtake)
    recorder.tick()
    sys.setprofile(None)
    if status != 500:
        serve(500)
    recorder.tick()
    recorder.off()
    if next(points) <= point:
        return None
    return len(sent[0]["recording"]["steps"]) if sent else 0


found = []
for status in (200, 500):
    for point in itertools.count():
        steps = steps_when_overtaken(point, status)
        if steps is None:
            break
        found.append(steps)
print(json.dumps(found))
