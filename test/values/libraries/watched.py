"""Lists real libraries' objects as the agent does, and notes every function of this folder that runs meanwhile."""

import json
import os
import sys
import warnings

HERE = os.path.dirname(__file__)
sys.path.insert(0, os.path.join(HERE, "../../../src/python"))

from podbreak_agent.values.completion import completions
from podbreak_agent.values.listing import Listing
from podbreak_agent.values.mask import Mask
from podbreak_agent.values.messages import exception_message
from podbreak_agent.values.variables import Handles, describe_result, list_children, list_scope

seen = {"shown": {}, "children": {}, "results": {}, "messages": {}, "completions": {}, "ran": [], "sql": []}
is_watching = False


def note_sql(statement):
    if is_watching:
        seen["sql"].append(statement)


def _profile(frame, event, _):
    file = frame.f_code.co_filename
    if event == "call" and os.path.dirname(file) == HERE and file != __file__:
        seen["ran"].append(frame.f_code.co_name)


def _watched(work):
    global is_watching
    with warnings.catch_warnings(record=True) as warned:
        warnings.simplefilter("always")
        is_watching = True
        sys.setprofile(_profile)
        try:
            return work()
        finally:
            sys.setprofile(None)
            is_watching = False
            seen["ran"] += [f"a warning: {each.message}" for each in warned]


def _expand(variable, handles, depth):
    children = list_children(handles.get(variable["ref"]), handles)["variables"] if "ref" in variable else []
    for child in children if depth else ():
        _expand(child, handles, depth - 1)
    return {child["name"]: child["value"] for child in children}


def show(**values):
    """As a snapshot shows each, and as a stop expands it, three levels down."""
    for name, value in values.items():

        def work(name=name, value=value):
            listing, handles = Listing(12_000, Mask([("it", value)]), True), Handles()
            page = listing.add([("it", value)], ["it"])
            listing.spend_the_rest()
            seen["shown"][name] = page["variables"][0]["value"]
            seen["children"][name] = _expand(list_scope({"it": value}, handles)["variables"][0], handles, 2)

        _watched(work)


def evaluate(**values):
    """As the prompt shows each, where its own `__repr__` may run."""
    for name, value in values.items():
        seen["results"][name] = describe_result("it", value, None, Mask())["value"]


def message(name, fail):
    """Records the agent's message for what `fail` raises, and then the true one."""
    try:
        fail()
    except Exception as error:
        ours = _watched(lambda error=error: exception_message(error, Mask(), 4000))
        seen["messages"][name] = {"ours": ours, "true": str(error)}


def complete(text, **scope):
    seen["completions"][text] = _watched(lambda: completions(text, [scope]))


def throw(error):
    raise error


def report():
    print(json.dumps(seen))
