"""What one capture has already worked out about objects, since the same ones are in several frames and lists."""

from __future__ import annotations

from . import libraries

TYPE_CHECKING = False
if TYPE_CHECKING:
    from .view import Text, View


class Seen:
    """It keeps the objects alive, so that their ids stay theirs. It must therefore not outlast the capture."""

    __slots__ = ("_resolved", "texts")

    def __init__(self) -> None:
        self._resolved: dict[int, tuple[object, tuple[object, View | Text | None]]] = {}
        self.texts: dict[int, str] = {}  # of objects that were resolved, then rendered whole and outside any secret

    def resolve(self, value: object) -> tuple[object, View | Text | None]:
        known = self._resolved.get(id(value))
        if known is None:
            known = self._resolved[id(value)] = value, libraries.resolve(value)
        return known[1]
