"""The program's descriptors carry only its own data, and no other can pass to a program that it runs."""

import os
import sys

from witness import Stumble, expect, run, stumbling


def inheritable():
    found = set()
    for number in map(int, os.listdir("/proc/self/fd")):
        try:
            found.update([number] if os.get_inheritable(number) else [])
        except OSError:
            pass  # closed since the listing
    return found


def turn():
    reading, writing = os.pipe()
    os.write(writing, b"mine")
    with stumbling:
        raise Stumble  # mark: probe
    os.close(writing)
    expect([os.read(reading, 100), os.read(reading, 100)], [b"mine", b""], "the pipe")
    os.close(reading)
    expect(inheritable(), INHERITABLE, "inheritable descriptors")
    expect(sys.stdin.closed, False, "whether its input is closed")


INHERITABLE = inheritable()
run(turn)
