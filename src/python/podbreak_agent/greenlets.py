"""Finds greenlets, on which gevent and eventlet run requests. A waiting one is on no stack, and in no registry."""

from __future__ import annotations

import gc
import sys
from functools import partial
from itertools import chain, compress, tee

from . import native

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable
    from typing import Any

# Up to this many allocations, going over the whole heap holds the GIL for no longer than a young collection may.
SMALL_HEAP_BLOCKS = 400_000


class WaitingGreenlets:
    """The stacks of waiting greenlets.

    `is_complete` is false if the heap was too large to scan, so some may be missing.
    """

    def __init__(self, stacks: list[native.Stack], is_complete: bool) -> None:
        self.stacks, self.is_complete = stacks, is_complete


def current() -> Any:
    """The calling thread's greenlet, or None if the service has none."""
    getcurrent = getattr(sys.modules.get("greenlet"), "getcurrent", None)
    return getcurrent() if getcurrent else None


def serve_requests() -> bool:
    return "gevent" in sys.modules or "eventlet" in sys.modules


def leave_thread() -> None:
    """Undoes what the service's code has set up for the calling thread, which must be one of the agent's.

    Asking for the current thread, as logging does, lists it among the service's. Waiting under gevent or eventlet gives
    it a hub, whose descriptors would stay open for good.
    """
    listed = native.listed_threads()
    listed.pop(native.get_ident(), None)
    if not serve_requests():
        return
    listed.pop(id(current()), None)
    if (of_gevent := sys.modules.get("gevent._hub_local")) and (hub := of_gevent.get_hub_if_exists()) is not None:
        hub.destroy()
    of_eventlet = getattr(sys.modules.get("eventlet.hubs"), "_threadlocal", None)
    if (hub := getattr(of_eventlet, "hub", None)) is not None:
        if hub.running:
            hub.abort(wait=True)
        getattr(getattr(hub, "poll", None), "close", bool)()


def suspended() -> tuple[list[Any], bool]:
    """The greenlets that wait, and whether that is all of them."""
    base = getattr(sys.modules.get("greenlet"), "greenlet", None)
    if base is None or not serve_requests():
        return [], True
    is_small = 0 < sys.getallocatedblocks() <= SMALL_HEAP_BLOCKS  # 0 with an allocator that does not count
    return [each for each in (_all(base) if is_small else _reachable(base)) if each.gr_frame], is_small


def waiting() -> WaitingGreenlets:
    found, is_complete = suspended()
    stacks = (map(native.code_and_line, native.stack(each.gr_frame)) for each in found)
    return WaitingGreenlets([[call for call in calls if not native.is_own(call[0])] for calls in stacks], is_complete)


def _all(base: type) -> list[Any]:
    # Written with C iterators, so that no proxy's `__class__` runs and no other thread runs while its objects are held.
    objects, same = tee(chain.from_iterable(native.call(gc.get_objects)))
    return native.uninterrupted(compress(objects, map(partial(type.__subclasscheck__, base), map(type, same))))


def _reachable(base: type) -> Iterable[Any]:
    """Follows references from the threads to the hub, then to the main greenlet, and then to the server's pool."""
    from . import heap

    def hidden(each: Any) -> list[object]:
        return [each.gr_frame, each.parent] if issubclass(type(each), base) else []

    def roots() -> list[object]:
        return list(native.top_frames().values())

    searches = (heap.reachable(start(), heap.FAR_OBJECTS, hidden) for start in (roots, heap.module_namespaces))
    return {id(each): each for each in chain.from_iterable(searches) if issubclass(type(each), base)}.values()
