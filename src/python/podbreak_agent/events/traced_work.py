"""Python 3.9 to 3.11: follows work with a trace function, which a thread has only while it runs that work.

It stands in for the one that `tracing` shares among other probes, and passes every event on to them.
"""

from __future__ import annotations

import sys
from itertools import repeat, starmap
from operator import attrgetter, is_
from types import ModuleType

from .. import guard, native
from ..guard.recursion import with_extra_depth
from ..library import MAX_FILE_NAMES
from ..lines import CO_RESUMABLE, is_returning
from ..scope.work import current
from . import tracing
from .of_work import WorkEvents
from .stepping import Stepped, TaskFactory
from .tracing import CALL, EXCEPTION, LINE, RETURN, UNWINDING

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Coroutine, Iterator
    from types import CodeType, FrameType
    from typing import Any

    from ..scope.work import Work

_following: list[TracedWork] = []


def _frames() -> Iterator[FrameType]:
    return starmap(sys._getframe, repeat(()))


# It never gives an item, but each time that one is asked for it switches off the lines of the frame being traced.
_IGNORING: Iterator[object] = zip(map(setattr, _frames(), repeat("f_trace_lines"), repeat(False)), ())


def _on_event(frame: FrameType, key: slice, argument: Any = UNWINDING) -> None:
    if tracing.subscribers:
        tracing.on_event(frame, key, argument)
    recording, event = current.get().recording, key.stop & 0xFF
    if event == LINE and recording:
        if tracing.subscribers:
            frame.f_trace_lines = True
        if not recording.folds(frame, frame.f_lineno):
            with_extra_depth(recording.show_line, frame, frame.f_lineno)
    elif event == CALL:
        is_watched = bool(_following) and _following[0].watches(frame.f_code)
        frame.f_trace_lines = bool(recording and is_watched) or bool(tracing.subscribers and frame.f_trace_lines)
    elif recording is None:
        frame.f_trace_lines = frame.f_trace_lines or event == RETURN
    elif event == EXCEPTION:
        with_extra_depth(recording.on_raise, frame, argument[1], argument[2])
    elif event == RETURN and frame.f_trace_lines:
        if argument is UNWINDING:
            with_extra_depth(recording.on_unwind, frame, None)
        elif not frame.f_code.co_flags & CO_RESUMABLE or is_returning(frame):
            with_extra_depth(recording.on_return, frame, argument)
    elif event == RETURN:
        frame.f_trace_lines = True


_hook = guard.hook(_on_event, tracing.drops_errors)


class _Tracer(map):  # type: ignore[type-arg]
    """Each item is the function for one event. Most events are a library's, and for those no Python code runs."""

    __setitem__ = property(next)
    __delitem__ = staticmethod(_hook)

    def __call__(self, *_: object) -> None:
        """Reinstalls the C trace function after the service has called `sys.settrace(sys.gettrace())`."""
        tracing.replace_on_this_thread(self if _following else None)


_files = map(attrgetter("f_code.co_filename"), _frames())
# `is_` takes any event, and does nothing with it.
_tracer = _Tracer(next, map(tracing.unwatched_files.get, _files, repeat(repeat(_hook))), repeat(is_))
tracing.own_tracers.add(id(_tracer))


class TracedWork(WorkEvents):
    _factory: TaskFactory | None = None

    def __init__(self, is_watched: Callable[[CodeType], bool], may_watch: Callable[[str], bool]) -> None:
        super().__init__(is_watched, may_watch)
        self._unwatched: dict[str, Any] = {}

    def start(self) -> None:
        """Sorts out the files that are loaded, so that the recorded request does not have to."""
        tracing.require_free()
        modules = [each for each in list(sys.modules.values()) if type(each) is ModuleType][:MAX_FILE_NAMES]
        files = (vars(each).get("__file__") for each in modules)
        self._unwatched = {file: _IGNORING for file in files if type(file) is str and not self._may_watch(file)}

    def follow(self, work: Work, frame: FrameType | None = None) -> bool:
        if tracing.has_other_tracer_here():
            return False
        if frame:
            self._unwatched.pop(frame.f_code.co_filename, None)
        tracing.unwatched_files.clear()
        tracing.unwatched_files.update(self._unwatched)
        if tracing.subscribers:  # asked last, since one may have come meanwhile
            tracing.unwatched_files.clear()
        _following[:], work.tracer = [self], self
        if frame:  # a call that is under way cannot be stepped, so its thread is traced until it ends
            self.enter()
        elif work.request and work.request.loop:
            self._factory = TaskFactory(work.request.loop)
        return True

    def unfollow(self, work: Work) -> None:
        work.tracer = None
        self._stop_tracing()

    def close(self) -> None:
        self._stop_tracing()
        self._unwatched = {}
        if not _following:
            tracing.unwatched_files.clear()
        super().close()

    def watches(self, code: Any) -> bool:
        if self._is_watched(code):
            return True
        if not self._may_watch(code.co_filename) and not tracing.subscribers:
            tracing.unwatched_files[code.co_filename] = _IGNORING
        return False

    def enter(self) -> bool:
        """False if nothing was done, and so nothing is to be undone."""
        if not _following or tracing.is_on_this_thread(_tracer) or tracing.has_other_tracer_here():
            return False
        tracing.replace_on_this_thread(_tracer)
        return True

    def leave(self) -> None:
        if tracing.is_on_this_thread(_tracer):
            tracing.replace_on_this_thread(None)

    def stepped(self, coroutine: Coroutine[Any, Any, Any]) -> Coroutine[Any, Any, Any]:
        return Stepped(coroutine, self)

    def _stop_tracing(self) -> None:
        if self in _following:
            _following.clear()
            if native.get_ident() not in native.own_threads:
                self.leave()  # gives this thread back to the shared function at once; the others get it on a tick
            tracing.remove_everywhere(_tracer)
        factory, self._factory = self._factory, None
        if factory:
            factory.remove()
