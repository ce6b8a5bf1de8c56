"""Turns the events of one piece of work into steps. It runs on the service's threads, inside the guard.

A step is a line that is about to run, a return or an exception, with the variables that have changed since the call's
step before. Loops are folded: a line gets only so many steps, but one that is first reached late always gets one.
"""

from __future__ import annotations

import sys
from time import perf_counter, process_time

from ..guard.postponing import CONTROL_FLOW
from ..scope.work import caller
from ..values.render import type_name
from .calls import Call, Repeats, Site
from .effect_log import EffectLog
from .exception_log import ExceptionLog
from .functions import Function
from .variables import Variables

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from types import FrameType, TracebackType

    from ..protocol import RecordingLimit, StepKind
    from ..values.mask import Mask
    from .calls import Raised
    from .functions import Functions
    from .variables import Change

    # The call, line, time, kind, changes, the number of lines folded before it, and any exception.
    Step = tuple[Call, int, float, StepKind, list[Change], int, Raised | None]

SITE_FACTOR = 3  # how many times as many turns a line gets over all calls at a site
MAX_STEPS = 20_000
MAX_BYTES = 2_000_000
MAX_LINES = 500_000  # with the folded ones
MAX_OWN_S = 1.0
MAX_OWN_THROTTLED_S = 5.0  # under a CPU limit, most of the recorder's time is spent waiting to run


class Recording:
    """`turns` is how many steps a line gets in one call, and how many calls one line shows.

    `on_end` is called once: at a limit, or when the first call ends if the recording `is_one_call`.
    """

    def __init__(
        self, functions: Functions, mask: Mask | None, turns: int, is_one_call: bool, on_end: Callable[[], None]
    ) -> None:
        self._turns, self._site_turns = turns, SITE_FACTOR * turns
        self._functions, self._is_one_call, self._on_end = functions, is_one_call, on_end
        self.variables, self.effects, self.exceptions = Variables(mask), EffectLog(), ExceptionLog(functions, mask)
        self.steps: list[Step] = []
        self.calls: list[Call] = []
        self.limit: RecordingLimit | None = None
        self.own_seconds = self.seconds = 0.0
        self.is_open = True
        self._open: dict[int, Call] = {}  # by the id of the frame
        self._top, self._top_callees = Site(), dict[Site, Repeats]()
        self._lines = self._lines_at_step = 0
        self.began_at, self._computed_before = 0.0, process_time()

    def begin(self) -> None:
        self.began_at = perf_counter()

    def now(self) -> float:
        """Seconds since it began, without most of the time that recording has taken."""
        return perf_counter() - self.began_at - self.own_seconds

    def computed(self) -> float:
        """The CPU time that the whole process has had since this was made."""
        return process_time() - self._computed_before

    def end(self, limit: RecordingLimit | None = None) -> None:
        if self.is_open:
            self.is_open, self.limit, self.seconds = False, limit, self.now()
            on_end = self._on_end
            self.forget()
            on_end()
            while self._open:
                call = self._open.popitem()[1]
                call.seen = {}
                self.exceptions.on_end(call, None)

    def forget(self) -> None:
        """Drops `on_end`, which refers back to this. A service may never collect cycles."""
        self._on_end = lambda: None

    def on_line(self, frame: FrameType, line: int) -> None:
        if not self.folds(frame, line):
            self.show_line(frame, line)

    def folds(self, frame: FrameType, line: int) -> bool:
        """Counts a line that gets no step, and says whether it was one. Most lines of a loop take only this path."""
        call = self._open.get(id(frame))
        if call is None:
            return self.effects.is_under_way(frame)
        if line not in call.spent or call.errors or call.code is not frame.f_code:
            return False
        call.line, call.is_folding = line, True
        call.folded += 1
        self._lines += 1
        return self._lines <= MAX_LINES

    def show_line(self, frame: FrameType, line: int) -> None:
        """Call where `folds` is false. The line may still get no step."""
        started = perf_counter()
        now = started - self.began_at - self.own_seconds
        call = self._open.get(id(frame))
        if call is None or call.code is not frame.f_code:
            call = self._begin(frame, now)
        if call:
            if call.errors and sys.exc_info()[1] is not None:
                call.leaving = call.errors.get(id(sys.exc_info()[1]))
            at_site = call.site.hits
            self._lines += 1
            if line not in at_site or (call.is_shown and (not call.line or self._has_turns(call, line))):
                self._step(frame, call, line, now, "line")
                at_site[line] = at_site.get(line, 0) + 1
                call.hits[line] = call.hits.get(line, 0) + 1
            else:
                call.line, call.is_folding = line, True
                call.folded += 1
            if call.function.drivers:
                self.effects.on_line(frame, call, now)
            elif call.is_shown and not self._has_turns(call, line):
                call.spent[line] = 1
        self._charge(started)

    def on_return(self, frame: FrameType, value: object) -> None:
        self._leave(frame, None, value)

    def on_unwind(self, frame: FrameType, error: BaseException | None) -> None:
        """Before Python 3.12, the event does not name the exception."""
        self._leave(frame, (error,), None)

    def on_raise(self, frame: FrameType, error: BaseException, traceback: TracebackType | None) -> None:
        call = self._open.get(id(frame))
        if call is None or call.code is not frame.f_code:
            return self.effects.on_raise(frame, error)
        if issubclass(type(error), CONTROL_FLOW):
            return None
        started, now = perf_counter(), self.now()
        raised, is_shown = self.exceptions.on_raise(call, frame.f_lineno, error, traceback)
        if call.query:
            call.query.error = type_name(error)
        if is_shown:
            self._step(frame, call, frame.f_lineno, now, "raise", raised)
            raised.step = raised.step or call.step
        return self._charge(started)

    def _has_turns(self, call: Call, line: int) -> bool:
        return call.hits.get(line, 0) < self._turns and (call.site.hits[line] < self._site_turns or call.is_late)

    def _begin(self, frame: FrameType, now: float) -> Call | None:
        function = self._functions.of(frame.f_code)
        if function is None or not self.is_open:
            return None
        outer, is_in_effect = frame.f_back, False
        while outer:
            parent = self._open.get(id(outer))
            if parent and parent.code is outer.f_code:
                break
            outer, is_in_effect = outer.f_back, is_in_effect or id(outer) in self.effects.open
        else:
            parent = caller.get()
            parent = parent if type(parent) is Call and parent.owner is self._top else None
        if type(function) is not Function:
            if not self.effects.is_under_way(frame):
                self.effects.begin(frame, None if is_in_effect else function, parent, now)  # type: ignore[arg-type]
            return None
        call = self._open[id(frame)] = self._new_call(function, parent, now)
        if not function.is_generator:
            call.earlier_caller = caller.get()
            caller.set(call)
        if call.is_shown and len(self.calls) == 1:
            self.variables.search(frame)
        return call

    def _new_call(self, function: Function, parent: Call | None, now: float) -> Call:
        above, callees = (parent.site, parent.callees) if parent else (self._top, self._top_callees)
        key = parent.line if parent else 0, id(function)
        site = above if parent and parent.function is function else above.below.get(key)
        if site is None:
            site = above.below[key] = Site()
        repeats = callees.get(site) or callees.setdefault(site, Repeats())
        call = Call(function, parent, site, repeats, now)
        call.owner = self._top
        site.calls += 1
        repeats.count += 1
        repeats.hidden += 1
        if parent:
            parent.has_called = True
        if repeats.count <= self._turns and site.calls <= self._site_turns and not (parent and parent.is_folding):
            self._reveal(call)
        return call

    def _reveal(self, call: Call) -> None:
        call.is_shown, call.hits, call.spent, call.seen = True, {}, {}, {}
        call.repeats.hidden -= 1
        call.is_first, call.repeats.has_shown = not call.repeats.has_shown, True
        self.calls.append(call)

    def _leave(self, frame: FrameType, unwinding: tuple[BaseException | None] | None, value: object) -> None:
        call = self._open.pop(id(frame), None)
        if call is None or call.code is not frame.f_code:
            if id(frame) in self.effects.open:
                self.effects.end(frame, value, self.now())
            return
        started = perf_counter()
        now = call.ended_at = started - self.began_at - self.own_seconds
        if unwinding:
            error = unwinding[0]
            call.raised = call.leaving if error is None else call.errors.get(id(error))
        if call.errors:
            self.exceptions.on_end(call, call.raised)
        if call.query:
            self.effects.end_of_line(call, now)
        if not call.is_shown:
            call.repeats.seconds += now - call.began_at
        elif not unwinding:
            self._note_lines_since_step(call)
            call.returned = self.variables.result(call.code.co_name, value)
            self._step(frame, call, frame.f_lineno or call.line, now, "return")
        call.seen = {}
        if caller.get() is call:
            caller.set(call.earlier_caller)
        call.earlier_caller = None
        self._charge(started)
        if self._is_one_call and self.calls and call is self.calls[0]:
            self.end()

    def _step(
        self, frame: FrameType, call: Call, line: int, now: float, kind: StepKind, raised: Raised | None = None
    ) -> None:
        if call.parent and call.parent.is_folding:
            self._unfold_callers(frame, now)
        self._add_step(frame, call, line, now, kind, raised)

    def _unfold_callers(self, frame: FrameType, now: float) -> None:
        """Gives a step to each caller whose line has none, so that this step has its whole stack."""
        folding: list[tuple[FrameType, Call]] = []
        outer: FrameType | None = frame
        while outer and (outer := outer.f_back):
            if (call := self._open.get(id(outer))) and call.code is outer.f_code:
                if not call.is_folding:
                    break
                folding.append((outer, call))
        for each, call in reversed(folding):
            call.folded = max(call.folded - 1, 0)
            self._add_step(each, call, call.line, now, "line", None)

    def _add_step(
        self, frame: FrameType, call: Call, line: int, now: float, kind: StepKind, raised: Raised | None
    ) -> None:
        if not call.is_shown:
            call.is_late = True
            self._reveal(call)
        self._note_lines_since_step(call)
        variables, coming = self.variables, call.function.names_on(line)
        if call.is_folding:
            changes = variables.changes(frame, call, None)
        else:
            last = call.names
            names = last.touched | coming.locals if call.has_called else last.changed
            changes = variables.changes(frame, call, names)
            if last.globals and not variables.has_only_read:
                changes += variables.among(last.global_values(frame), call, True)
        if coming.globals and kind == "line":
            changes += variables.among(coming.global_values(frame), call, True)
        variables.end_step()
        self._lines_at_step = self._lines
        self.steps.append((call, line, now, kind, changes, call.folded, raised))
        call.step, call.names = len(self.steps), coming
        call.line, call.folded, call.is_folding, call.has_called = line, 0, False, False

    def _note_lines_since_step(self, call: Call) -> None:
        self.variables.has_only_read = not call.is_folding and call.names.only_reads and not call.has_called
        if self._lines > self._lines_at_step + 1:
            self.variables.forget_last_step()

    def _charge(self, started: float) -> None:
        self.own_seconds += perf_counter() - started
        if len(self.steps) >= MAX_STEPS:
            self.end("steps")
        elif self.variables.bytes + self.effects.bytes + self.exceptions.bytes > MAX_BYTES:
            self.end("bytes")
        elif self._lines > MAX_LINES or self.own_seconds > MAX_OWN_THROTTLED_S:
            self.end("time")
        elif self.own_seconds > MAX_OWN_S and self.computed() > MAX_OWN_S:
            self.end("time")
