"""Every exception that one thread sends to another arrives, as thread pools' time limits need."""

import ctypes
import queue
import threading
import time

from witness import Stumble, expect, run, stumbling

requests, sent = queue.SimpleQueue(), []


class TimeLimit(Exception):
    pass


def enforce(ident):
    while requests.get():
        time.sleep(0.003)
        ctypes.pythonapi.PyThreadState_SetAsyncExc(ctypes.c_ulong(ident), ctypes.py_object(TimeLimit))
        sent.append(True)


def work():
    with stumbling:
        raise Stumble  # mark: probe


def job():
    requests.put(True)
    while not sent:
        work()
    for _ in range(100):
        work()


def turn():
    try:
        job()
        expect("lost", "delivered", "a time limit")
    except TimeLimit:
        pass
    while not sent:
        time.sleep(0.001)
    sent.clear()


threading.Thread(target=enforce, args=(threading.get_ident(),), daemon=True).start()
run(turn)
