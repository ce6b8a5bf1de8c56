"""Has one thread, and forks from when it gets SIGUSR1. So CPython has no cause to warn it about threads."""

import os
import signal
import warnings

from witness import expect, run

warnings.simplefilter("always")
FILTERS, signals = list(warnings.filters), []


def turn():
    if signals:
        os.waitpid(os.fork() or os._exit(0), 0)
    expect(warnings.filters, FILTERS, "the filters")


signal.signal(signal.SIGUSR1, lambda *_: signals.append(True))
run(turn)
