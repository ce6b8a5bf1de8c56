"""On SIGUSR1, closes every descriptor as a daemon does, and then uses their numbers for pipes of its own."""

import os
import signal

from witness import expect, run

pipes = []


def daemonize(*_):
    os.closerange(3, 1024)
    pipes.extend(os.pipe2(os.O_NONBLOCK) for _ in range(200))
    for _, writing in pipes:
        os.write(writing, b"mine")


def turn():
    for reading, writing in pipes:
        expect(os.read(reading, 100), b"mine", "a pipe")
        os.write(writing, b"mine")
    return len(pipes)  # mark: probe


signal.signal(signal.SIGUSR1, daemonize)
run(turn)
