"""A followed child has the signal mask, path and environment that it would have had, and prints nothing."""

import os
import signal
import subprocess
import sys
import warnings

from witness import Stumble, expect, run, stumbling

warnings.filterwarnings("ignore", ".*use of fork")
SHOW = "import os, signal, sys; print(sorted(os.environ.items()), sys.path, signal.pthread_sigmask(0, []), sys.argv)"
COMMANDS = [["env"], [sys.executable, "-c", SHOW]]


def fork():
    reading, writing = os.pipe()
    pid = os.fork()
    if pid == 0:
        signal.alarm(20)
        os.write(writing, repr((signal.pthread_sigmask(0, []), sorted(os.environ.items()), sys.path)).encode())
        os._exit(7)
    os.close(writing)
    with open(reading) as said:
        return said.read(), os.waitpid(pid, 0)[1]


def outcome(number):
    if number == len(COMMANDS):
        return fork()
    return subprocess.check_output(COMMANDS[number], stderr=subprocess.STDOUT)


def turn():
    with stumbling:
        raise Stumble  # mark: probe
    number = next(turns) % PERIOD
    if number < len(EXPECTED):
        expect(outcome(number), EXPECTED[number], "a child")


signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGUSR2])
EXPECTED, PERIOD = [outcome(number) for number in range(len(COMMANDS) + 1)], 8
turns = iter(range(sys.maxsize))
run(turn)
