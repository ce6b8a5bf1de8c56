"""A profiler stays in place, and sees each of the program's calls begin and end."""

import sys

from witness import Stumble, expect, run, stumbling

events = []


def profile(frame, event, _):
    if frame.f_code.co_name == "work" and event in ("call", "return"):
        events.append(event)


def work():
    with stumbling:
        raise Stumble  # mark: probe


def turn():
    events.clear()
    work()
    expect((sys.getprofile(), events), (profile, ["call", "return"]), "the profile")


sys.setprofile(profile)
run(turn)
