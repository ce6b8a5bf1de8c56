"""The variables of a stopped thread's frames, with those that the user has made at the prompt."""

from __future__ import annotations

from .. import frame_locals

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import FrameType


class Scopes:
    """A function's frame cannot take a new variable, so those are kept here while the thread is stopped or steps."""

    def __init__(self) -> None:
        self._added: dict[FrameType, dict[str, object]] = {}

    def variables(self, frame: FrameType) -> dict[str, object]:
        return {**frame_locals.variables(frame), **self._added.get(frame, {})}

    def assign(self, frame: FrameType, name: str, value: object) -> None:
        if frame_locals.can_assign(frame, name):
            frame_locals.assign(frame, name, value)
        elif name in frame.f_globals and name not in self._added.get(frame, ()):
            frame.f_globals[name] = value
        else:
            self._added.setdefault(frame, {})[name] = value

    def forget(self, frame: FrameType) -> None:
        self._added.pop(frame, None)
