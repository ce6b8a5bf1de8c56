"""The session's breakpoints in this process."""

from __future__ import annotations

import time
from types import CodeType, FrameType
from typing import Any

from .. import lines
from ..engine import Engine
from ..failure import Failure
from ..trigger import LineTrigger

SETTLE_S = 0.05


class Breakpoints:
    def __init__(self, engine: Engine) -> None:
        self._engine = engine
        self._triggers: dict[str, LineTrigger] = {}
        self._by_place: dict[object, list[tuple[str, LineTrigger]]] = {}
        self._refresh_at: float | None = None

    def replace(self, breakpoints: list[dict[str, Any]]) -> list[dict[str, object]]:
        """Takes the whole set, in which an id always means the same breakpoint. Returns where each one bound."""
        triggers: dict[str, LineTrigger] = {}
        modules: dict[str, CodeType] = {}
        results: list[dict[str, object]] = []
        for wanted in breakpoints:
            name, file = wanted["id"], wanted["file"]
            try:
                if name not in self._triggers and file not in modules:
                    modules[file] = lines.compile_file(file)
                known = self._triggers.get(name)
                triggers[name] = known or LineTrigger(modules[file], wanted["line"], wanted.get("condition"))
                results.append({"id": name, "line": triggers[name].line})
            except Failure as failure:
                results.append({"id": name, "error": failure.fields})

        by_place: dict[Any, list[tuple[str, LineTrigger]]] = {}
        for name, trigger in triggers.items():
            by_place.setdefault((trigger.file, trigger.line), []).append((name, trigger))
        if triggers or self._triggers:
            self._triggers, self._by_place = triggers, by_place
            self._engine.set_lines((*place, place) for place in by_place)
            self._refresh_at = time.monotonic() + SETTLE_S
        return results

    def tick(self) -> None:
        """A thread that was deciding to skip some code while the set changed may have cached that decision since."""
        if self._refresh_at is not None and time.monotonic() > self._refresh_at:
            self._refresh_at = None
            self._engine.refresh()

    def hit_by(self, frame: FrameType, place: object) -> list[str]:
        return [name for name, trigger in self._by_place.get(place, ()) if trigger.fires_on_line_event(frame)]

    def report(self) -> list[dict[str, object]]:
        return [{"id": name, **trigger.report()} for name, trigger in self._triggers.items()]
