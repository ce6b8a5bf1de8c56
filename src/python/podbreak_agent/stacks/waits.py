"""Who waits for whom: for a lock and its holders, or for the end of a thread or a task."""

from __future__ import annotations

import _thread
import re

from .. import frame_locals
from ..values import contents
from ..values.completion import attribute
from ..values.view import base_named, is_library_class
from .lock_uses import LockUses

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import FrameType

    from ..protocol import WaitKind
    from .watching import Watched

MAX_HOLDERS = 3
INNERMOST = 6  # how many of the innermost frames are searched for a library's lock
KINDS: dict[str, WaitKind] = {
    **dict.fromkeys(("lock", "Lock", "LockType", "RLock"), "lock"),
    **dict.fromkeys(("Semaphore", "CapacityLimiter"), "semaphore"),
}


class _Wait:
    def __init__(self, kind: WaitKind, name: str, lock: object = None, holders: list[Watched] | None = None) -> None:
        self.kind, self.name, self.lock, self.holders = kind, name, id(lock), holders or []


def explain_waits(all_watched: list[Watched]) -> None:
    """Sets each one's `wait` and `blocks`."""
    uses = LockUses()
    by_owner = {id(owner): each for each in all_watched if (owner := each.owner()) is not None}
    by_ident = {each.ident: each for each in all_watched if each.ident}
    waits = {each: wait for each in all_watched if each.is_still and (wait := _wait_of(each, uses, by_owner, by_ident))}
    unheld = [wait for wait in waits.values() if not wait.holders]
    holders: dict[int, list[Watched]] = {wait.lock: [] for wait in unheld}
    for watched in all_watched if holders else ():
        for lock in {id(lock) for frame in watched.frames() for _, lock in uses.held(frame)} & holders.keys():
            holders[lock].append(watched)
    for wait in unheld:
        wait.holders = holders[wait.lock]
    in_cycles = _in_cycles({watched: wait.holders for watched, wait in waits.items()})
    for watched, wait in waits.items():
        names = [
            "a greenlet" if each.kind == each.name else f"{each.kind} {each.name}"
            for each in wait.holders[:MAX_HOLDERS]
        ]
        watched.wait = {"kind": wait.kind, "name": wait.name, "holders": names, "in_cycle": watched in in_cycles}
        for holder in wait.holders if wait.kind in KINDS.values() else ():
            holder.blocks += 1


def _wait_of(
    watched: Watched, uses: LockUses, by_owner: dict[int, Watched], by_ident: dict[int, Watched]
) -> _Wait | None:
    if watched.kind == "task" and (awaited := by_owner.get(id(getattr(watched.owner(), "_fut_waiter", None)))):
        return _Wait("task", awaited.name, holders=[awaited])
    frames = watched.frames()[:INNERMOST]
    for index, frame in reversed(list(enumerate(frames))):
        own = _self_in(frame, ("acquire", "join"))
        if kind := _kind_of(own):
            callers = (each for each in frames[index + 1 :] if _self_in(each, ("__enter__", "acquire")) is not own)
            taken = map(uses.taking, callers)
            name = next((each[0] for each in taken if each and each[1] is own), contents.class_name(type(own)))
            return _Wait(kind, name, own)
        ident = attribute(own, "_ident") if base_named(own, "threading", "Thread") else None
        if type(ident) is int and ident in by_ident:
            return _Wait("thread", by_ident[ident].name, holders=[by_ident[ident]])
    # Events, conditions and queues wait on a lock of their own, which nobody holds.
    named = uses.taking(frames[0]) if frames and not frames[0].f_code.co_filename.endswith("threading.py") else None
    if not named or not (kind := _kind_of(named[1])):
        return None
    owner = re.search(r"owner=(\d+)", repr(named[1])) if type(named[1]) is _thread.RLock else None
    holder = owner and by_ident.get(int(owner[1]))
    return _Wait(kind, named[0], named[1], [holder] if holder else None)


def _self_in(frame: FrameType, methods: tuple[str, ...]) -> object:
    return frame_locals.variables(frame, ["self"]).get("self") if frame.f_code.co_name in methods else None


def _kind_of(lock: object) -> WaitKind | None:
    names = (contents.class_name(cls) for cls in contents.ancestry(type(lock)) if is_library_class(cls))
    return next((KINDS[name] for name in names if name in KINDS), None)


def _in_cycles(waits_for: dict[Watched, list[Watched]]) -> set[Watched]:
    """The waiters that are deadlocked. A wait for a semaphore is not, if any of its holders can go on."""
    stuck = {watched for watched, holders in waits_for.items() if holders}
    while free := {watched for watched in stuck if not stuck.issuperset(waits_for[watched])}:
        stuck -= free
    # Drop those that only queue behind a cycle, starting with the ones that nobody waits for.
    while behind := stuck - {holder for watched in stuck for holder in waits_for[watched]}:
        stuck -= behind
    return stuck
