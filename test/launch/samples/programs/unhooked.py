import multiprocessing
import sys


def work(job):
    raise KeyError(job)


if sys.argv[1] == "process":
    multiprocessing.get_context("fork").Process(target=work, args=["process"]).start()
else:
    sys.excepthook = lambda *_: print("a prettier traceback")
    work("hook")
