"""Runs a witness's `turn` for ever. It prints a dot after each, and anything else that it prints is a failure.

Each witness has a line `raise Stumble  # mark: probe`, which the probes aim at, by its place or by its exception.
Entering `stumbling` calls a library, which raises and handles a `Grumble`.
"""

import os
import sys
import time

sys.path.append(os.path.join(os.path.dirname(__file__), "site-packages"))
import vendor


class Stumble(Exception):
    pass


class Stumbling:
    """Like `contextlib.suppress`, which would load modules that a witness may want to see missing."""

    __enter__ = vendor.grumble

    def __exit__(self, kind, *_):
        return kind is Stumble


stumbling = Stumbling()


def expect(actual, expected, what):
    if actual != expected:
        os.write(1, f"\n{what}: expected {expected!r:.300}, found {actual!r:.300}\n".encode())


def application(environ, start_response):
    """Each turn is a request, for the probes that choose requests. It ends with 500, for those that wait for one."""
    environ["turn"]()
    start_response("500 Turned", [])
    return []


def run(turn, period=None, is_request=True):
    """It rests for 5 ms after each turn, or else for what is left of the period."""
    while True:
        started = time.monotonic()
        if is_request:
            application({"REQUEST_METHOD": "GET", "PATH_INFO": "/turn", "turn": turn}, lambda *_: None)
        else:
            turn()
        os.write(1, b".")
        time.sleep(max(started + period - time.monotonic(), 0) if period else 0.005)
