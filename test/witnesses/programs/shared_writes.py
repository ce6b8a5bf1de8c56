"""Threads share a closure's variable, and none of their writes is lost."""

import sys
import threading
import time
from contextlib import suppress

from witness import Stumble, expect, run, stumbling

sys.setswitchinterval(1e-4)


def make():
    lock, number, issued = threading.Lock(), 0, [0]

    def count():
        nonlocal number
        with lock:
            number += 1
            issued[0] += 1
        with suppress(KeyError):  # so that a probe of exceptions looks at the writers' frames too
            {}[0]

    def issue():
        nonlocal number
        with lock:
            number += 1
            issued[0] += 1
        with stumbling:
            raise Stumble  # mark: probe

    def turn():
        issue()
        with lock:
            expect(number, issued[0], "writes")

    def write():
        while True:
            for _ in range(100):
                count()
            time.sleep(0.002)

    return turn, write


turn, write = make()
for _ in range(3):
    threading.Thread(target=write, daemon=True).start()
run(turn)
