"""A generator is not advanced, and its clean-up runs once, as soon as it is dropped."""

import gc

from witness import Stumble, expect, run, stumbling


def rows(log, source):
    try:
        for row in source:
            with stumbling:
                raise Stumble  # mark: probe
            yield row
    finally:
        log.append("closed")


def turn():
    log = []
    stream = rows(log, iter(range(5)))
    expect([next(stream), next(stream)], [0, 1], "the rows")
    del stream
    expect(log, ["closed"], "the clean-up")


gc.disable()
run(turn)
