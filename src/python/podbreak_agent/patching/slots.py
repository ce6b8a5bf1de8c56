"""The places that a patch writes to, and the names that it has added.

A call that began under a patch may need an added name after the patch has gone. So such a name lingers until those
calls have ended.
"""

from __future__ import annotations

import sys
import time
from itertools import compress
from operator import is_
from types import FunctionType

from .. import forks, native
from ..values import contents

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterator
    from typing import Any

    Weak = Callable[[], object]

ABSENT: Any = object()
LINGER_S = 600  # a name whose users last longer is left for good
SWEEP_S = 0.02


class Slot:
    """A name in a module's namespace or in a class, or an attribute of a function."""

    def __init__(self, holder: Any, name: str) -> None:
        self.holder, self.name, self.key = holder, name, (id(holder), name)

    def get(self) -> Any:
        if type(self.holder) is FunctionType:
            return getattr(self.holder, self.name)
        namespace = self.holder if type(self.holder) is dict else contents.class_namespace(self.holder)
        return namespace.get(self.name, ABSENT)

    def write(self, value: object) -> Iterator[object]:
        """A step for `native.uninterrupted`. It runs no code of a metaclass."""
        holder, name = self.holder, self.name
        if type(holder) is dict:
            return native.call(holder.pop, name, None) if value is ABSENT else native.call(holder.update, {name: value})
        if value is ABSENT:
            return native.call(type.__delattr__, holder, name)
        return native.call(setattr if type(holder) is FunctionType else type.__setattr__, holder, name, value)

    def hides_another(self) -> bool:
        """Whether old code would find a name that is added here, in place of a builtin or an inherited one."""
        if type(self.holder) is dict:
            return self.name in vars(sys.modules["builtins"])
        return any(self.name in contents.class_namespace(each) for each in contents.ancestry(self.holder)[1:])


_lingering: dict[tuple[int, str], tuple[Slot, list[Weak]]] = {}
forks.in_child.append(_lingering.clear)


def is_lingering(slot: Slot) -> bool:
    return slot.key in _lingering


def adopt(slot: Slot) -> None:
    """Cancels the removal of a lingering name. Call before it is added again."""
    _lingering.pop(slot.key, None)


def retire(slots: list[Slot], users: list[Weak]) -> None:
    """Removes added names once their users, which are code objects, have been freed."""
    entries = [(slot, users) for slot in slots]
    _lingering.update((entry[0].key, entry) for entry in entries)
    if entries and native.get_ident() in native.own_threads:  # a forked child has none, and keeps the names
        native.start_thread(lambda: _sweep(entries, users))


def _sweep(entries: list[tuple[Slot, list[Weak]]], users: list[Weak]) -> None:
    deadline = time.monotonic() + LINGER_S
    while time.monotonic() < deadline:
        entries = [entry for entry in entries if _lingering.get(entry[0].key) is entry]
        if not entries or not (any(user() for user in users) or any(_is_running(slot) for slot, _ in entries)):
            for entry in entries:
                _remove(entry)
            return
        native.sleep(SWEEP_S)


def _is_running(slot: Slot) -> bool:
    """Whether an added function has a call under way, as in a task. Its code then has extra references."""
    value = slot.get()
    is_own = type(value) is FunctionType and value.__globals__ is slot.holder
    return is_own and sys.getrefcount(value.__code__) > 2


def _remove(entry: tuple[Slot, list[Weak]]) -> None:
    """Checks and removes in one uninterrupted step, since a new patch may adopt the name at any moment."""
    slot = entry[0]
    if slot.get() is not ABSENT:
        is_unchanged = map(is_, map(_lingering.get, [slot.key]), [entry])
        steps = [slot.write(ABSENT), native.call(_lingering.pop, slot.key)]
        native.uninterrupted(map(list, compress([map(next, steps)], is_unchanged)))
