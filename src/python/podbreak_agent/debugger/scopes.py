"""The variables of a stopped thread's frames, with those that the user has made at the prompt."""

from __future__ import annotations

from types import FunctionType

from .. import frame_locals, templates

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import FrameType


class Scopes:
    """A function's frame cannot take a new variable, so those are kept here while the thread is stopped or steps."""

    def __init__(self) -> None:
        self._added: dict[FrameType, dict[str, object]] = {}
        self._namespaces: dict[FrameType, dict[str, object]] = {}
        self.of_stop: dict[str, object] = {}  # `__exception__` and `__return__`, which every frame sees

    def variables(self, frame: FrameType) -> dict[str, object]:
        return {**templates.variables(frame), **self._added.get(frame, {})}

    def namespace(self, frame: FrameType) -> dict[str, object]:
        """The names that the user's code sees. Once it defines a function or a class, the same dictionary is reused."""
        namespace = self._namespaces.get(frame, {})
        namespace.update({**frame.f_globals, **self.of_stop, **self.variables(frame)})
        namespace.setdefault("__builtins__", frame.f_builtins)  # or `eval` would add the agent's, with its own importer
        return namespace

    def take_changes(self, frame: FrameType, before: dict[str, object], namespace: dict[str, object]) -> None:
        for name, value in list(namespace.items()):
            if name not in before or before[name] is not value:
                self._assign(frame, name, value)
                if type(value) is FunctionType or issubclass(type(value), type):
                    self._namespaces[frame] = namespace

    def _assign(self, frame: FrameType, name: str, value: object) -> None:
        if templates.is_template(frame):
            self._added.setdefault(frame, {})[name] = value
        elif frame_locals.can_assign(frame, name):
            frame_locals.assign(frame, name, value)
        elif name in frame.f_globals and name not in self._added.get(frame, ()):
            frame.f_globals[name] = value
        else:
            self._added.setdefault(frame, {})[name] = value

    def forget(self, frame: FrameType) -> None:
        self._added.pop(frame, None)
        self._namespaces.pop(frame, None)
