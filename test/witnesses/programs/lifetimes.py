"""An object is finalized, and its weak references die, the moment that its last reference goes."""

import gc
import threading
import weakref

from witness import Stumble, expect, run, stumbling

finalized_on = []


class Batch:
    def __del__(self):
        finalized_on.append(threading.get_ident())


def consume(kept):
    dropped = Batch()
    reference = weakref.ref(dropped)
    with stumbling:
        raise Stumble  # mark: probe
    del dropped
    expect(reference(), None, "a deleted variable")
    return weakref.ref(kept)


def turn():
    mine = Batch()
    expect(consume(Batch())(), None, "an argument of a call that has returned")
    del mine
    expect(finalized_on, [threading.get_ident()] * 3, "finalizers")
    finalized_on.clear()


gc.disable()  # so that a cycle shows
run(turn)
