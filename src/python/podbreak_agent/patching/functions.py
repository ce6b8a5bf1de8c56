"""The function objects of one loaded module, and the code that each had before any patch."""

from __future__ import annotations

import gc
import sys
import time
from _weakref import ref

from .. import lines, native
from ..events.swap import ATTRIBUTE as PROBES
from . import live
from .refusal import Refusal
from .version import Version, is_same, place_of

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable
    from types import CodeType, FunctionType
    from typing import Any

    from .edit import Edit
    from .version import Key

    Swaps = list[tuple[FunctionType, CodeType]]

CALL_END_S = 0.1  # how long to wait for closures that only a call under way holds


class Functions:
    """`texts` are those that the module may have been loaded from, the likeliest first."""

    def __init__(self, namespace: dict[str, Any], texts: Iterable[str | bytes]) -> None:
        self._namespace = namespace
        self._known: dict[int, Callable[[], FunctionType | None]] = {}
        self._loaded: dict[int, CodeType] = {}  # by the function's id, for those that have been given other code
        self._patched: dict[int, tuple[Key, Callable[[], object]]] = {}  # by the id of any patch's code
        self._searched: set[Key] = set()
        self._has_closures = False
        self._remember(live.near(namespace))
        self.base = self._loaded_version(texts)

    def all(self) -> list[FunctionType]:
        return [function for weak in list(self._known.values()) if (function := weak())]

    def swaps_for(self, edit: Edit) -> Swaps:
        """Raises a Refusal if a function cannot take its new code, or may have been missed."""
        old, new = edit.old, edit.new
        stale = {key for key, code in old.codes.items() if key not in new.codes or not is_same(code, new.codes[key])}
        self._search(stale, edit)
        self._patched = {key: entry for key, entry in self._patched.items() if entry[1]()}
        self._patched.update((id(code), (key, ref(code))) for key, code in new.codes.items())
        swaps: Swaps = []
        for function, key in self._keyed():
            if PROBES in function.__code__.co_consts:
                raise Refusal(function.__code__.co_firstlineno, "A snapshot is armed in this file. Let it end first.")
            if key in old.inner and (reason := edit.why_incompatible(key)):
                raise Refusal(_line_of(key, new), reason)
            swaps.append(
                (function, new.codes[key] if key in stale and key in new.codes else self._original(function, key))
            )
        return [(function, code) for function, code in swaps if function.__code__ is not code]

    def swaps_back(self, searches: bool) -> Swaps:
        """With `searches`, the closures that patched code has made are looked for too."""
        if searches:
            self._remember(live.far(self._namespace) if self._has_closures else live.near(self._namespace))
        swaps = ((each, self._original(each, key)) for each, key in self._keyed() if self._is_patched(each))
        return [
            (each, code)
            for each, code in swaps
            if each.__code__.co_freevars == code.co_freevars and _kind(each.__code__) == _kind(code)
        ]

    def remember_originals(self, swaps: Swaps) -> None:
        """Call just before the swaps are made, so that they can be reverted."""
        for function, _ in swaps:
            if not self._is_patched(function):
                self._loaded[id(function)] = function.__code__

    def patched_codes(self, besides: Version | None) -> list[Callable[[], object]]:
        current = set(map(id, besides.codes.values())) if besides else set()
        return [weak for each, (key, weak) in self._patched.items() if key in self.base.codes and each not in current]

    def with_key(self, wanted: Key) -> list[FunctionType]:
        return [function for function, key in self._keyed() if key == wanted]

    def _loaded_version(self, texts: Iterable[str | bytes]) -> Version:
        codes = [each.__code__ for each in self.all() if each.__code__.co_name[0] != "<"]
        codes = [code for code in codes if code.co_name != lines.ANNOTATIONS and PROBES not in code.co_consts]
        for text in texts:
            try:
                version = Version(text, self._namespace["__file__"])
            except Refusal:
                continue
            compiled = list(lines.nested(version.module))
            if all(code in compiled for code in codes):
                return version
        raise Refusal(1, "The process has not loaded this file's text, nor any earlier one that could be found.")

    def _remember(self, functions: list[FunctionType]) -> None:
        for function in functions:
            if self._known.get(id(function), _nothing)() is not function:
                self._known[id(function)] = ref(function)
                self._loaded.pop(id(function), None)

    def _patch_entry(self, code: CodeType) -> tuple[Key, Callable[[], object]] | None:
        entry = self._patched.get(id(code))
        return entry if entry and entry[1]() is code else None

    def _is_patched(self, function: FunctionType) -> bool:
        """Before Python 3.12, a snapshot may have put its own code in place of the patch's."""
        return id(function) in self._loaded or self._patch_entry(function.__code__) is not None

    def _keyed(self) -> list[tuple[FunctionType, Key]]:
        """The functions that the loaded text has, whatever code they run now."""
        found = []
        for function in self.all():
            code = self._loaded.get(id(function), function.__code__)
            key = entry[0] if (entry := self._patch_entry(code)) else self.base.keys.get(place_of(code))
            if key in self.base.codes and not native.is_own(function.__code__):
                found.append((function, key))
        return found

    def _original(self, function: FunctionType, key: Key) -> CodeType:
        is_patched = self._patch_entry(function.__code__)
        return self._loaded.get(id(function)) or (self.base.codes[key] if is_patched else function.__code__)

    def _search(self, stale: set[Key], edit: Edit) -> None:
        """Finds the functions made from the stale definitions: one for each, or any number for an inner one."""
        closures = {key for key in stale & edit.old.inner if key in edit.changed or edit.why_incompatible(key)}
        unfound = stale - edit.old.inner - {key for _, key in self._keyed()} - self._searched
        if stale & edit.old.inner:
            self._remember(live.near(self._namespace))
        is_whole = live.can_find_all()
        closures_left = closures if is_whole else self._held_elsewhere(closures)
        if unfound or closures_left or self._has_closures:
            self._remember(live.far(self._namespace))
        self._has_closures |= bool(closures)
        missing = unfound.intersection(edit.changed) - {key for _, key in self._keyed()}
        if not is_whole and (missed := missing or self._held_elsewhere(closures_left)):
            why = (
                "gc.freeze() hides"
                if gc.get_freeze_count() > live.FROZEN_BY_PYTHON
                else "The heap is too large to search for"
            )
            raise Refusal(_line_of(min(missed), edit.new), f"{why} a function that was made from {min(missed)[0]}.")
        self._searched |= unfound if is_whole else unfound.difference(edit.changed)

    def _held_elsewhere(self, closures: set[Key]) -> set[Key]:
        """The closures whose loaded code still has unexplained references after a short wait."""
        deadline = time.monotonic() + CALL_END_S
        while (closures := set(filter(self._has_unknown_holder, closures))) and time.monotonic() < deadline:
            native.sleep(0.005)
        return closures

    def _has_unknown_holder(self, key: Key) -> bool:
        place = place_of(self.base.codes[key])
        codes = [self._loaded.get(id(function), function.__code__) for function in self.all()]
        holders = sum(place_of(code) == place for code in codes) + _calls_of(place, self.base.file)
        outer = [code for code in codes if place_of(code) != place]
        del codes
        inner = next((each for code in outer for each in lines.nested(code) if place_of(each) == place), None)
        # Besides the functions and the calls, it is held by its outer code, by `inner`, and by this call.
        return inner is None or sys.getrefcount(inner) > holders + 3


def _calls_of(place: tuple[str, int], file: str) -> int:
    codes = (code for stack in native.service_stacks().values() for code, _ in stack)
    return sum(place_of(code) == place and code.co_filename == file for code in codes)


def _nothing() -> None:
    return None


def _kind(code: CodeType) -> int:
    return code.co_flags & lines.CO_RESUMABLE


def _line_of(key: Key, version: Version) -> int:
    """The line of the function in that version, or else of the nearest function around it."""
    node = version.nodes.get(key)
    return node.lineno if node else _line_of((key[0].rpartition(".")[0], 0), version) if key[0] else 1
