"""An exception that is sent to a pool's thread arrives, also while that thread starts and ends generators."""

import ctypes
import queue
import threading
import time

from witness import Stumble, expect, run, stumbling

started, ended, sent = queue.SimpleQueue(), queue.SimpleQueue(), []


class TimeLimit(Exception):
    pass


def rows():
    yield 1
    yield 2


def work():
    for _ in rows():
        next(rows())
    with stumbling:
        raise Stumble  # mark: probe


def job():
    started.put(True)
    while not sent:
        work()
    for _ in range(100):
        work()


def serve():
    while True:
        try:
            job()
            ended.put("lost")
        except TimeLimit:
            ended.put("delivered")
        resumed.get()


def turn():
    started.get()
    time.sleep(0.003)
    ctypes.pythonapi.PyThreadState_SetAsyncExc(ctypes.c_ulong(worker.ident), ctypes.py_object(TimeLimit))
    sent.append(True)
    expect(ended.get(), "delivered", "a time limit")
    sent.clear()
    resumed.put(True)


resumed = queue.SimpleQueue()
worker = threading.Thread(target=serve, daemon=True)
worker.start()
run(turn)
