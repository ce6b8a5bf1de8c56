"""The session's breakpoints in this process."""

from __future__ import annotations

from .. import source
from ..failure import Failure
from ..trigger import LineTrigger, Trigger
from .hits import Hits
from .logpoint import Logpoint

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from types import CodeType, FrameType
    from typing import Any

    from ..events import Place
    from ..wire import Wire


class Breakpoint:
    """`exception` is a class's name or a filter. Without one, the trigger is a LineTrigger."""

    def __init__(self, name: str, trigger: Any, exception: str = "", logpoint: Logpoint | None = None) -> None:
        self.name, self.trigger, self.exception, self.logpoint = name, trigger, exception, logpoint
        self.hits = Hits()
        self.told = (0, 0)  # the counts that the host has


class Breakpoints:
    def __init__(self, wire: Wire, masked: bool) -> None:
        self._wire, self._masked = wire, masked
        self._known: dict[str, Breakpoint] = {}
        self.by_place: dict[Place, list[Breakpoint]] = {}
        self.on_exceptions: list[Breakpoint] = []

    def replace(self, breakpoints: list[dict[str, Any]]) -> list[dict[str, object]]:
        """Takes the whole set, in which an id always means the same breakpoint. Returns where each one bound."""
        self.tell_counts()
        known: dict[str, Breakpoint] = {}
        modules: dict[str, CodeType] = {}
        results: list[dict[str, object]] = []
        for wanted in breakpoints:
            name = wanted["id"]
            try:
                each = known[name] = self._known.get(name) or self._create(wanted, modules)
                results.append({"id": name} if each.exception else {"id": name, "line": each.trigger.line})
            except Failure as failure:
                results.append({"id": name, "error": failure.fields})
        self._known = known
        self._index(list(known.values()))
        return results

    def allow(self, breakpoint: str, until: int | None, period: int) -> int:
        each = self._known.get(breakpoint)
        return each.hits.allow(until, period) if each else 0

    def drop_spent(self) -> bool:
        """Stops watching for those that have switched off, and tells the host. Returns whether there were any."""
        watched = [*self.on_exceptions, *(each for at_place in self.by_place.values() for each in at_place)]
        spent = [each for each in watched if each.trigger.budget.off_because]
        for each in spent:
            self._wire.send(event="switched_off", breakpoint=each.name, reason=each.trigger.budget.off_because)
        if spent:
            self._index([each for each in watched if each not in spent])
        return bool(spent)

    def tell_counts(self) -> None:
        for each in list(self._known.values()):
            if (counts := (each.hits.unreported, each.hits.dropped)) != each.told:
                dropped, each.told = counts[1] - each.told[1], counts
                self._wire.send(event="counted", breakpoint=each.name, hits=counts[0], dropped=dropped)

    def report(self, blind_spots: list[str]) -> list[dict[str, object]]:
        self.tell_counts()
        return [{"id": name, **each.trigger.report(), "blind_spots": blind_spots} for name, each in self._known.items()]

    def _index(self, watched: list[Breakpoint]) -> None:
        by_place: dict[Place, list[Breakpoint]] = {}
        for each in watched:
            if not each.exception:
                by_place.setdefault(each.trigger.place, []).append(each)
        self.by_place, self.on_exceptions = by_place, [each for each in watched if each.exception]

    def _create(self, wanted: dict[str, Any], modules: dict[str, CodeType]) -> Breakpoint:
        name, condition = wanted["id"], wanted.get("condition")
        if "exception" in wanted:
            return Breakpoint(name, Trigger(condition), wanted["exception"])
        file, message = wanted["file"], wanted.get("log_message")
        if file not in modules:
            modules[file] = source.compile_file(file)
        trigger = LineTrigger(modules[file], wanted["line"], condition)
        return Breakpoint(name, trigger, logpoint=Logpoint(message, self._masked) if message else None)

    # The rest runs on the service's threads. Each returns the hits that should stop the thread, as ordinals by id.

    def hit_at(self, frame: FrameType, place: Place) -> dict[str, int]:
        hits = {}
        for each in self.by_place.get(place, ()):
            if each.trigger.is_new_pass(frame) and each.trigger.fires(frame) and (hit := each.hits.count()):
                if each.logpoint:
                    self._log(each, each.logpoint, hit, frame)
                else:
                    hits[each.name] = hit
        return hits

    def hit_by_exception(self, frame: FrameType, matches: Callable[[str], bool]) -> dict[str, int]:
        fired = (each for each in self.on_exceptions if matches(each.exception) and each.trigger.fires(frame))
        return {each.name: hit for each in fired if (hit := each.hits.count())}

    def _log(self, each: Breakpoint, logpoint: Logpoint, hit: int, frame: FrameType) -> None:
        budget = each.trigger.budget
        text = budget.spend(logpoint.text, frame, free=0) if self._wire.has_room() and not budget.is_low() else None
        if text is None:
            each.hits.drop(hit)
        else:
            self._wire.send_text(text, event="logged", breakpoint=each.name, hit=hit)
