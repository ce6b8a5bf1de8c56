"""The dictionary that `locals()` gave stays as it was."""

import sys

from witness import Stumble, expect, run, stumbling


def turn():
    first = 1
    fields = locals()
    second = 2
    with stumbling:
        raise Stumble  # mark: probe
    expect(dict(fields), {"first": 1}, "locals()")
    expect(sys._getframe().f_trace, None, "the frame's trace function")
    return first + second


run(turn)
