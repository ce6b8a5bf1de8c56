"""What a recorder knows of the code that it watches. Each fact is read from the bytecode when it is first needed."""

from __future__ import annotations

import dis

from .. import frame_locals, lines
from ..line_names import LineNames, decoded
from . import effects
from .drivers import DriverCalls

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import CodeType

    from ..library import Application
    from .effects import Source

MAX_FUNCTIONS = 20_000


class Function:
    """One of the application's functions."""

    def __init__(self, code: CodeType) -> None:
        self.code, self.is_generator = code, bool(code.co_flags & (lines.CO_GENERATOR | lines.CO_ASYNC_GENERATOR))
        self.drivers, self.layout = DriverCalls.of(code), frame_locals.layout_of(code)
        self._names: dict[int, LineNames] = {}
        self._ranges: dict[int | None, list[tuple[int, int]]] = {}

    def names_on(self, line: int) -> LineNames:
        if line not in self._names:
            data = self.code.co_code
            if not self._ranges:
                starts = [*dis.findlinestarts(self.code), (len(data), None)]
                for (start, each), (end, _) in zip(starts, starts[1:]):
                    self._ranges.setdefault(each, []).append((start, end))
            pieces = b"".join(data[start:end] for start, end in self._ranges.get(line, ()))
            self._names[line] = LineNames(self.code, line, decoded(pieces))
        return self._names[line]

    def parameters(self) -> list[str]:
        code = self.code
        stars = bool(code.co_flags & lines.CO_VARARGS) + bool(code.co_flags & lines.CO_VARKEYWORDS)
        return list(code.co_varnames[: code.co_argcount + code.co_kwonlyargcount + stars])

    def name(self) -> str:
        return str(getattr(self.code, "co_qualname", self.code.co_name)).rpartition("<locals>.")[2]

    def last_line(self) -> int:
        return max((max(lines.lines_of(each), default=0) for each in lines.nested(self.code)), default=0)


class Functions:
    """Lambdas, comprehensions and the top level of modules are not watched. What they call belongs to their caller."""

    def __init__(self, application: Application) -> None:
        self._application, self._also = application, ""
        self._known: dict[int, tuple[Function | Source | None, CodeType]] = {}

    def may_watch(self, file: str) -> bool:
        return self._application.owns(file) or file.endswith(effects.FILES) or file == self._also

    def is_watched(self, code: CodeType) -> bool:
        known = self._known.get(id(code))
        return (known[0] if known else self.of(code)) is not None

    def of(self, code: CodeType) -> Function | Source | None:
        """A `Source` for a library's function that makes a query or an outgoing call."""
        known = self._known.get(id(code))
        if known is None:
            if not self.may_watch(code.co_filename) or len(self._known) >= MAX_FUNCTIONS:
                return None
            known = self._known[id(code)] = self._study(code), code
        return known[0]

    def add(self, code: CodeType) -> None:
        """Watches a function that was asked for by name, though it may be a library's."""
        if type(self.of(code)) is not Function:
            self._also = code.co_filename
            self._known[id(code)] = Function(code), code

    def clear(self) -> None:
        self._known.clear()

    def _study(self, code: CodeType) -> Function | Source | None:
        if not self._application.owns(code.co_filename):
            return effects.source_of(code)
        is_plain = code.co_flags & lines.CO_OPTIMIZED and not code.co_name.startswith(("<", lines.ANNOTATIONS))
        return Function(code) if is_plain else None
