"""Greenlets, which gevent runs requests on. One that waits is on no thread's stack."""

from __future__ import annotations

import gc
import sys
from functools import partial
from itertools import chain, compress, starmap, tee
from types import FrameType
from typing import Any


def current() -> Any:
    """The calling thread's greenlet, or None if the service has none."""
    getcurrent = getattr(sys.modules.get("greenlet"), "getcurrent", None)
    return getcurrent() if getcurrent else None


def waiting() -> list[FrameType]:
    """The top frame of each greenlet that waits. Nothing lists them, so this walks the heap."""
    base = getattr(sys.modules.get("greenlet"), "greenlet", None)
    if base is None or not {"gevent", "eventlet"} & sys.modules.keys():
        return []
    # All in one C call: no proxy's `__class__` runs, and no other thread finds us holding its half-built objects.
    objects, same = tee(chain.from_iterable(starmap(gc.get_objects, [()])))
    found = list(compress(objects, map(partial(type.__subclasscheck__, base), map(type, same))))
    return [top for each in found if (top := each.gr_frame)]
