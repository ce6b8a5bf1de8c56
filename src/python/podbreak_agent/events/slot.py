"""Python 3.12 and later: one of the six tool slots of `sys.monitoring`, and all that was switched on in it."""

from __future__ import annotations

import sys

from .. import guard
from ..errors import AgentError
from ..guard.postponing import CONTROL_FLOW

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterator
    from types import CodeType

assert sys.version_info >= (3, 12)

monitoring, events = sys.monitoring, sys.monitoring.events
NAME = "podbreak"
# Ids 0, 1 and 2 come last, since a debugger, coverage and cProfile expect to find them free.
PREFERRED = (4, 3, 5, 0, 1, 2)


class ToolSlot:
    """Needs no lock: CPython switches threads only at calls and loops, so not just after `if self._is_open`."""

    def __init__(self) -> None:
        self._tool = -1
        self._is_open = False
        self.is_armed = False  # its user sets this while it needs the events that `disarm` would switch off
        self._registered: list[int] = []
        self._instrumented: dict[int, CodeType] = {}  # by identity: equal code objects are instrumented separately

    def take(self) -> None:
        for tool in PREFERRED:
            try:
                self._tool, self._is_open = tool, True
                return monitoring.use_tool_id(tool, NAME)
            except ValueError:
                self._is_open = False
        holders = ", ".join(sorted({str(monitoring.get_tool(tool)) for tool in PREFERRED}))
        raise AgentError("ALREADY_ATTACHED", f"Every sys.monitoring slot is taken, by {holders}.", "End one of those.")

    def listen(self, event: int, callback: Callable[..., object], gate: Iterator[object] | None = None) -> None:
        """The callback gets the service's frame, and then the event's own arguments. `gate` is for `guard.gated`."""
        self._registered.append(event)
        drops_errors = _is_control_flow if event in (events.RAISE, events.PY_UNWIND) else None
        hook = guard.hook(callback, drops_errors)
        monitoring.register_callback(self._tool, event, hook if gate is None else guard.gated(hook, gate))

    def set_events(self, wanted: int) -> None:
        """Sets the events for all code, and re-enables those that a callback has disabled."""
        if self._is_open:
            monitoring.set_events(self._tool, wanted)
            monitoring.restart_events()

    def change_events(self, wanted: int) -> None:
        """Sets the events for all code. Those that a callback has disabled stay so."""
        if self._is_open:
            monitoring.set_events(self._tool, wanted)

    def add_events(self, code: CodeType, wanted: int) -> None:
        wanted |= monitoring.get_local_events(self._tool, code)
        key = id(code)
        if self._is_open:
            self._instrumented[key] = code
            monitoring.set_local_events(self._tool, code, wanted)

    def disarm(self, kept: int) -> None:
        """Switches off all events but those. It stops as soon as another thread sets `is_armed`."""
        if self._is_open and not self.is_armed:
            monitoring.set_events(self._tool, kept)
        for key, code in list(self._instrumented.items()):
            if self._is_open and not self.is_armed:
                del self._instrumented[key]
                monitoring.set_local_events(self._tool, code, 0)

    def close(self) -> None:
        if not self._is_open:
            return
        self._is_open = False
        monitoring.set_events(self._tool, 0)
        while self._instrumented:
            monitoring.set_local_events(self._tool, self._instrumented.popitem()[1], 0)
        for event in self._registered:
            monitoring.register_callback(self._tool, event, None)
        monitoring.free_tool_id(self._tool)


def _is_control_flow(_: object, __: object, ___: object, error: BaseException) -> bool:
    return issubclass(type(error), CONTROL_FLOW)
