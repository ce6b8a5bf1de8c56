"""The session's breakpoints in this process."""

from __future__ import annotations

import time
from types import CodeType, FrameType
from typing import Any, Callable

from .. import lines
from ..engine import Engine
from ..failure import Failure
from ..trigger import LineTrigger, Trigger
from .exceptions import ExceptionBreakpoints
from .logpoint import Logpoint

SETTLE_S = 0.05


class Breakpoints:
    def __init__(
        self, engine: Engine, exceptions: ExceptionBreakpoints, on_log: Callable[[str, str], None], masked: bool
    ) -> None:
        self._engine, self._exceptions, self._on_log, self._masked = engine, exceptions, on_log, masked
        self._known: dict[str, tuple[Trigger, Logpoint | None]] = {}
        self._by_place: dict[Any, list[tuple[str, LineTrigger, Logpoint | None]]] = {}
        self._refresh_at: float | None = None

    def replace(self, breakpoints: list[dict[str, Any]]) -> list[dict[str, object]]:
        """Takes the whole set, in which an id always means the same breakpoint. Returns where each one bound."""
        known, modules = {}, dict[str, CodeType]()
        by_place: dict[Any, list[tuple[str, LineTrigger, Logpoint | None]]] = {}
        exceptions: dict[str, tuple[str, Trigger]] = {}
        results: list[dict[str, object]] = []
        for wanted in breakpoints:
            name = wanted["id"]
            try:
                trigger, logpoint = known[name] = self._known.get(name) or self._create(wanted, modules)
            except Failure as failure:
                results.append({"id": name, "error": failure.fields})
                continue
            if isinstance(trigger, LineTrigger):
                by_place.setdefault((trigger.file, trigger.line), []).append((name, trigger, logpoint))
                results.append({"id": name, "line": trigger.line})
            else:
                exceptions[name] = wanted["exception"], trigger
                results.append({"id": name})

        if known or self._known:
            self._known, self._by_place = known, by_place
            self._exceptions.replace(exceptions)
            self._engine.set_lines((*place, place) for place in by_place)
            self._refresh_at = time.monotonic() + SETTLE_S
        return results

    def tick(self) -> None:
        """A thread that was deciding to skip some code while the set changed may have cached that decision since."""
        if self._refresh_at is not None and time.monotonic() > self._refresh_at:
            self._refresh_at = None
            self._engine.refresh()

    def hit_by(self, frame: FrameType, place: object) -> list[str]:
        """Those that should stop the thread. Logpoints log instead."""
        hits = []
        for name, trigger, logpoint in self._by_place.get(place, ()):
            if not trigger.fires_on_line_event(frame):
                continue
            if logpoint:
                self._on_log(name, logpoint.text(frame))
            else:
                hits.append(name)
        return hits

    def report(self) -> list[dict[str, object]]:
        return [{"id": name, **trigger.report()} for name, (trigger, _) in self._known.items()]

    def _create(self, wanted: dict[str, Any], modules: dict[str, CodeType]) -> tuple[Trigger, Logpoint | None]:
        if "exception" in wanted:
            return Trigger(wanted.get("condition")), None
        file, message = wanted["file"], wanted.get("log_message")
        if file not in modules:
            modules[file] = lines.compile_file(file)
        trigger = LineTrigger(modules[file], wanted["line"], wanted.get("condition"))
        return trigger, Logpoint(message, self._masked) if message else None
