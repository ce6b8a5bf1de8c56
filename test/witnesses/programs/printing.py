"""The program's streams get all that its threads print, and nothing else."""

import io
import sys
import threading
import time

from witness import Stumble, expect, run, stumbling

sys.stdout, sys.stderr = io.StringIO(), io.StringIO()


def chatter():
    while True:
        for stream in (sys.stdout, sys.stderr):
            stream.seek(0)
            stream.truncate()
            print("one", file=stream)
            time.sleep(0)
            stream.write("two")
            expect(stream.getvalue(), "one\ntwo", "the stream")
        time.sleep(0.001)


def turn():
    with stumbling:
        raise Stumble  # mark: probe
    expect(other.is_alive(), True, "the thread that prints")


other = threading.Thread(target=chatter, daemon=True)
other.start()
run(turn)
