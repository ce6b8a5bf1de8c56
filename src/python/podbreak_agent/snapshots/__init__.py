"""Captures a stack and its locals as the service runs past, with no debugger and no pause."""

from __future__ import annotations

import itertools
import sys
import time
from types import FrameType, TracebackType
from typing import Any, Callable

from .. import capture, lines, native, raising
from ..failure import record_fault
from ..process import Application
from ..trigger import LineTrigger, Trigger
from ..wire import Wire

if sys.version_info >= (3, 12):
    from .monitoring import Probes
else:
    from .legacy import Probes


class Snapshots:
    def __init__(
        self,
        wire: Wire,
        roots: list[str],
        places: list[dict[str, Any]],
        exception: str | None,
        condition: str | None,
        hits: int,
        expires_in: float,
        masked: bool,
    ) -> None:
        self._wire, self._application, self._exception = wire, Application(roots), exception or ""
        self._masked = masked
        self._hits, self._tickets = hits, itertools.count(1)
        self._deadline = time.monotonic() + expires_in
        self._lines = [LineTrigger(lines.compile_file(place["file"]), place["line"], condition) for place in places]
        self._raises = Trigger(condition)
        self._capturing: set[int] = set()
        self._probes: Probes | None = None
        self.methods: dict[str, Callable[..., object]] = {"report": self._report}
        distinct = list({(trigger.file, trigger.line): trigger for trigger in reversed(self._lines)}.values())
        self._probes = Probes(distinct, self._on_line, self._on_raise if exception else None)

    def tick(self) -> None:
        if time.monotonic() > self._deadline:
            self.off()

    def off(self) -> None:
        probes, self._probes, self._deadline = self._probes, None, 0.0
        if probes:
            probes.remove()

    def _report(self) -> dict[str, object]:
        return {
            "lines": [{"line": trigger.line, **trigger.report()} for trigger in self._lines],
            "raises": self._raises.report(),
            "traces": bool(self._probes and self._probes.traces),
        }

    # The rest runs on the service's threads.

    def _on_line(self, frame: FrameType, fires: Callable[[FrameType], bool]) -> None:
        self._capture_if(lambda: fires(frame), frame, None)

    def _on_raise(self, frame: FrameType, error: BaseException, traceback: TracebackType | None) -> None:
        def is_due() -> bool:
            is_wanted = raising.first_reaches(self._application, frame, traceback) and raising.is_named(
                error, self._exception
            )
            return is_wanted and self._raises.fires(frame)

        self._capture_if(is_due, frame, error)

    def _capture_if(self, is_due: Callable[[], bool], frame: FrameType, error: BaseException | None) -> None:
        ident = native.get_ident()
        if time.monotonic() > self._deadline or ident in self._capturing:  # a condition may call the probed function
            return
        self._capturing.add(ident)
        try:
            if not is_due() or (ticket := next(self._tickets)) > self._hits:
                return
            if ticket == self._hits:
                self._deadline = 0.0
            taken = capture.capture(capture.service_stack(frame), self._application, self._masked, error=error)
            self._wire.send(event="captured", capture=taken)
        except Exception:
            record_fault()
        finally:
            self._capturing.discard(ident)
