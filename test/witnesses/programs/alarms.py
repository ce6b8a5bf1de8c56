"""Every exception that a signal handler raises reaches the code that waits for it."""

import signal

from witness import Stumble, expect, run, stumbling

rung = []


def ring(*_):
    rung.append(True)
    raise TimeoutError("the job took too long")


def price(item):
    with stumbling:
        raise Stumble  # mark: probe
    return item * 2


def job():
    signal.setitimer(signal.ITIMER_REAL, 0.001)
    while not rung:
        price(3)
    for _ in range(100):
        price(3)


def attempt():
    rung.clear()
    try:
        job()
        expect("lost", "delivered", "a time-out")
    except TimeoutError:
        pass


def turn():
    for _ in range(10):
        attempt()


signal.signal(signal.SIGALRM, ring)
run(turn)
