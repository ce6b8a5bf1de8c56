"""The session's breakpoints in this process."""

from __future__ import annotations

from .. import source
from ..errors import AgentError
from ..trigger import LineTrigger, Trigger
from .hits import Hits
from .logpoint import Logpoint

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from types import CodeType, FrameType

    from ..events import Place
    from ..protocol import BreakpointBinding, BreakpointReport, ExceptionBreakpoint, LineBreakpoint
    from ..wire import Wire


class Breakpoint:
    """`exception` is a class name, `raised`, `uncaught` or `user_uncaught`. It is empty for a breakpoint on a line."""

    def __init__(self, name: str, trigger: Trigger, exception: str = "", logpoint: Logpoint | None = None) -> None:
        self.name, self.trigger, self.exception, self.logpoint = name, trigger, exception, logpoint
        self.hits = Hits()
        self.reported = (0, 0, 0)  # the hits, dropped lines and errors that were last sent to the host


class Breakpoints:
    def __init__(self, wire: Wire, masked: bool, admits: Callable[[], object] | None) -> None:
        self._wire, self._masked, self._admits = wire, masked, admits
        self._known: dict[str, Breakpoint] = {}
        self.by_place: dict[Place, list[Breakpoint]] = {}
        self.on_exceptions: list[Breakpoint] = []

    def replace(self, breakpoints: list[LineBreakpoint | ExceptionBreakpoint]) -> list[BreakpointBinding]:
        """Takes the whole set, in which an id always means the same breakpoint. Returns where each one bound."""
        self.report_counts()
        known: dict[str, Breakpoint] = {}
        modules: dict[str, CodeType] = {}
        results: list[BreakpointBinding] = []
        for wanted in breakpoints:
            name = wanted["id"]
            try:
                each = known[name] = self._known.get(name) or self._create(wanted, modules)
                if isinstance(each.trigger, LineTrigger) and each.trigger.is_outdated():
                    each.trigger = self._create(wanted, modules).trigger
                    each.reported = (*each.reported[:2], 0)  # the new trigger counts its errors from zero
                binding: BreakpointBinding = {"id": name}
                if isinstance(each.trigger, LineTrigger):
                    binding["line"] = each.trigger.line
                results.append(binding)
            except AgentError as error:
                results.append({"id": name, "error": error.fields})
        self._known = known
        enabled = {wanted["id"] for wanted in breakpoints if wanted["enabled"]}
        self._index([each for name, each in known.items() if name in enabled])
        return results

    def skip_hits(self, breakpoint: str, until: int | None, period: int) -> int:
        each = self._known.get(breakpoint)
        return each.hits.skip(until, period) if each else 0

    def drop_switched_off(self) -> bool:
        """Removes the breakpoints that went past their time budget, and tells the host. Returns whether any did."""
        watched = [*self.on_exceptions, *(each for at_place in self.by_place.values() for each in at_place)]
        switched_off = {each: reason for each in watched if (reason := each.trigger.budget.off_because)}
        for each, reason in switched_off.items():
            self._wire.send({"event": "switched_off", "breakpoint": each.name, "reason": reason})
        if switched_off:
            self._index([each for each in watched if each not in switched_off])
        return bool(switched_off)

    def report_counts(self) -> None:
        for each in list(self._known.values()):
            tally = each.trigger.tally()
            errors, error = tally["raised"], tally["error"]
            counts, earlier = (each.hits.unreported, each.hits.dropped, errors), each.reported
            if counts != earlier:
                each.reported = counts
                self._wire.send(
                    {
                        "event": "counted",
                        "breakpoint": each.name,
                        "hits": counts[0],
                        "dropped": counts[1] - earlier[1],
                        "errors": errors - earlier[2],
                        "error": error,
                    }
                )

    def reports(self, blind_spots: list[str]) -> list[BreakpointReport]:
        self.report_counts()
        return [{"id": name, **each.trigger.report(), "blind_spots": blind_spots} for name, each in self._known.items()]

    def _index(self, watched: list[Breakpoint]) -> None:
        by_place: dict[Place, list[Breakpoint]] = {}
        for each in watched:
            if isinstance(each.trigger, LineTrigger):
                by_place.setdefault(each.trigger.place, []).append(each)
        self.by_place, self.on_exceptions = by_place, [each for each in watched if each.exception]

    def _create(self, wanted: LineBreakpoint | ExceptionBreakpoint, modules: dict[str, CodeType]) -> Breakpoint:
        name, condition = wanted["id"], wanted["condition"]
        if "file" not in wanted:
            return Breakpoint(name, Trigger(condition, self._admits), wanted["exception"])
        assert "exception" not in wanted  # for the type checker, which rules a type out only by a key that is absent
        file, message = wanted["file"], wanted["log_message"]
        if file not in modules:
            modules[file] = source.compile_file(file)
        trigger = LineTrigger(modules[file], wanted["line"], condition, self._admits)
        return Breakpoint(name, trigger, logpoint=Logpoint(message, self._masked) if message else None)

    # The rest runs on the service's threads. `hit_at` and `hit_by_exception` return the breakpoints that should stop
    # the thread: for each id, the number of this hit.

    def hit_at(self, frame: FrameType, place: Place) -> dict[str, int]:
        hits = {}
        for each in self.by_place.get(place, ()):
            if each.trigger.is_new_pass(frame) and each.trigger.fires(frame) and (hit := each.hits.count()):
                if each.logpoint:
                    self._log(each, each.logpoint, hit, frame)
                else:
                    hits[each.name] = hit
        self._report_before_exit()
        return hits

    def hit_by_exception(self, frame: FrameType, matches: Callable[[str], bool]) -> dict[str, int]:
        fired = (each for each in self.on_exceptions if matches(each.exception) and each.trigger.fires(frame))
        hits = {each.name: hit for each in fired if (hit := each.hits.count())}
        self._report_before_exit()
        return hits

    def _report_before_exit(self) -> None:
        """A child may end before the next tick, and its hits count towards a hit condition too."""
        if self._wire.patience():
            self.report_counts()

    def _log(self, each: Breakpoint, logpoint: Logpoint, hit: int, frame: FrameType) -> None:
        budget = each.trigger.budget
        text = budget.spend(logpoint.text, frame, free=0) if self._wire.has_room() and not budget.is_low() else None
        if text is None:
            each.hits.drop(hit)
        else:
            self._wire.send_log({"event": "logged", "breakpoint": each.name, "text": text, "hit": hit})
