"""Signal handlers and masks, hooks, threads, the environment and the random generator are left alone."""

import builtins
import os
import random
import signal
import sys
import threading

from witness import Stumble, expect, run, stumbling

signal.signal(signal.SIGTERM, lambda *_: None)
signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGUSR1])


def settings():
    return {
        "handlers": [signal.getsignal(number) for number in range(1, 32)],
        "mask": signal.pthread_sigmask(signal.SIG_BLOCK, []),
        "threads": threading.enumerate(),
        "hooks": [sys.unraisablehook, sys.displayhook, sys.breakpointhook, sys.stdout, sys.stderr],
        "interval": sys.getswitchinterval(),
        "environment": dict(os.environ),
        "names": [set(vars(builtins)), set(globals()) - {"SETTINGS"}],
        "random": random.getstate(),
    }


def turn():
    os.kill(os.getpid(), signal.SIGUSR1)
    with stumbling:
        raise Stumble  # mark: probe
    expect(signal.sigtimedwait([signal.SIGUSR1], 0) is not None, True, "a blocked signal")
    for name, value in settings().items():
        expect(value, SETTINGS[name], name)


SETTINGS = settings()
run(turn)
