"""Finds what keeps growing: the containers that are longer at each walk than at the one before, and kinds of task."""

from __future__ import annotations

import os
import sys
from _struct import Struct
from collections import Counter
from types import ModuleType

from .. import tasks
from ..library import Application
from ..values import contents
from ..values.render import type_name
from ..values.view import base_named
from . import holders
from .walk import MAX_OBJECTS, HostGone, Walk

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterator
    from typing import Any

    from ..protocol import RawGrowth, WalkHeapResult

MAX_DESCRIBED = 40
ROW = Struct("Qii")  # an address, the first length and the latest
APPLICATION_OBJECTS = MAX_OBJECTS * 3 // 4  # the rest is kept for what only libraries lead to


class Growth:
    """Compares successive walks. `is_on` is asked between slices of a walk, and ends the walk by returning False."""

    def __init__(self, roots: list[str], is_on: Callable[[], bool]) -> None:
        self._application, self._walk = Application(roots), Walk(is_on)
        self._rising: bytearray | None = None  # a row for each container that has grown at every walk so far
        self._tasks: list[Counter[tuple[str, bool]]] = []

    def walk(self, is_last: bool) -> WalkHeapResult:
        walk = self._walk
        try:
            own, every = self._namespaces()
            self._count_tasks()
            agents = [value for name, value in vars(sys).copy().items() if name.startswith("_podbreak")]
            walk.begin([sys.modules, *agents, *tasks.registries()])
            walk.run(own, APPLICATION_OBJECTS)
            own_count = walk.count
            walk.run(every, MAX_OBJECTS)
            self._keep_rising()
            found = [*self._containers(every, own_count), *self._kinds_of_task()] if is_last else []
        except HostGone:
            found = []
        with open("/proc/self/statm", "rb") as sizes:
            resident = int(sizes.read().split()[1]) * os.sysconf("SC_PAGE_SIZE")
        return {"growth": found, "rss": resident, "objects": walk.count, "is_complete": walk.is_complete}

    def _namespaces(self) -> tuple[list[dict[str, Any]], list[dict[str, Any]]]:
        """The application's namespaces, and all namespaces. A module comes before those that import from it."""
        named = sorted(sys.modules.copy().items(), key=lambda each: each[0] == "__main__")
        spaces = [contents.module_namespace(each) for _, each in named if issubclass(type(each), ModuleType)]
        files = ((each, each.get("__file__")) for each in self._walk.paced(spaces))
        return [each for each, file in files if type(file) is str and self._application.owns(file)], spaces

    def _keep_rising(self) -> None:
        walk, kept = self._walk, bytearray()
        if self._rising is None:
            for address, length in walk.paced(zip(walk.addresses[: walk.count], walk.lengths)):
                kept += ROW.pack(address, length, length) if length >= 0 else b""
        else:
            for address, first, latest in walk.paced(ROW.iter_unpack(self._rising)):
                if (number := walk.number_of(address)) >= 0 and walk.lengths[number] > latest:
                    kept += ROW.pack(address, first, walk.lengths[number])
        self._rising = kept

    def _containers(self, namespaces: list[dict[str, Any]], own_count: int) -> Iterator[RawGrowth]:
        walk, by_address = self._walk, {id(each): each for each in namespaces}
        rising = walk.paced(ROW.iter_unpack(self._rising or b""))
        rows = [(walk.number_of(address), first, latest) for address, first, latest in rising]
        rows.sort(key=lambda row: (row[0] >= own_count, row[1] - row[2]))
        for number, first, latest in walk.paced(rows[:MAX_DESCRIBED]):
            trail = walk.trail(number)
            nodes = holders.follow(by_address[trail[0]], trail)
            if nodes:
                # A loop's timers grow with its sleeping tasks, which are reported themselves and explain more.
                is_in_loop = any(base_named(node, "asyncio", "AbstractEventLoop") for node in nodes)
                each = holders.item_bytes(nodes[-1])
                yield {
                    "held_by": holders.path_of(nodes),
                    "type": type_name(nodes[-1]).replace("_lru_cache_wrapper", "lru_cache"),
                    "items": latest,
                    "added": latest - first,
                    "bytes": None if each is None else each * (latest - first),
                    "limit": holders.limit_of(nodes),
                    "is_own": number < own_count and not is_in_loop,
                }

    def _count_tasks(self) -> None:
        frames = (getattr(task.get_coro(), "cr_frame", None) for task in self._walk.paced(tasks.unfinished()))
        self._tasks.append(Counter(self._function_of(frame) for frame in frames if frame))

    def _function_of(self, frame: Any) -> tuple[str, bool]:
        code = frame.f_code
        name = f"{contents.text_of(frame.f_globals.get('__name__'), 200)}.{getattr(code, 'co_qualname', code.co_name)}"
        return name, self._application.owns(code.co_filename)

    def _kinds_of_task(self) -> Iterator[RawGrowth]:
        for key, count in self._tasks[-1].items():
            if all(earlier[key] < later[key] for earlier, later in zip(self._tasks, self._tasks[1:])):
                added = count - self._tasks[0][key]
                yield {
                    "held_by": f"tasks that run {key[0]}",
                    "type": "Task",
                    "items": count,
                    "added": added,
                    "bytes": None,
                    "limit": None,
                    "is_own": key[1],
                }
