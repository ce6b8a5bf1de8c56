"""Lists the variables of several frames at once, within one budget of bytes.

Every variable first gets a short text. What room is left then goes to those that were cut: first to the ones that the
line uses, then to texts from the shortest up, then to the rest, and last to those that repeat another.
"""

from __future__ import annotations

from ..library import is_installed
from . import contents
from .parts import holds_secret
from .render import Renderer
from .seen import Seen
from .variables import PAGE_SIZE, VALUE_CHARS, NamedValue, bytes_in_json, describe
from .view import file_of

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Collection

    from ..protocol import RawPage, RawVariable
    from .mask import Mask

FIRST_CHARS = 400  # enough for most rows, which are then rendered only once
TIGHT_CHARS = 60
VARIABLE_BYTES = 40  # what an entry takes in JSON, besides its texts
DATA_LEVELS = 10
SPARE_OBJECTS = 10  # how many more objects are opened for the variables that the line does not use


class Listing:
    def __init__(self, room: int, mask: Mask, masked: bool) -> None:
        self._room = self._whole = room
        self._mask, self._masked, self._seen = mask, masked, Seen()
        self._known: dict[tuple[int, bool], RawVariable] = {}
        self._copies: list[tuple[RawVariable, RawVariable]] = []
        self._cut: list[tuple[bool, NamedValue, RawVariable]] = []

    def add(self, pairs: list[tuple[str, object]], used: Collection[str] = ()) -> RawPage:
        """Lists one scope. The variables that are `used` are listed whatever room is left."""
        variables = [
            self._first(NamedValue(name, value, holds_secret(name, value)), name in used)
            for index, (name, value) in enumerate(pairs)
            if name in used or (index < PAGE_SIZE and self._room > 0)
        ]
        return {"variables": variables, "next": len(variables) if len(variables) < len(pairs) else None}

    def spend_the_rest(self) -> None:
        """Renders the values that were cut again, in the pages that `add` has returned."""
        self._cut.sort(key=lambda each: (not each[0], _length(each[1].value)))
        sharers, objects = sum(is_used for is_used, _, _ in self._cut), SPARE_OBJECTS
        for is_used, named, variable in self._cut:
            before = bytes_in_json(variable["value"])
            # A text that fits takes what it needs. Whatever may not fit leaves a share to the others that are used.
            fits = _length(named.value) < self._room // (2 if sharers > 1 else 1)
            share = self._room if fits or not is_used else self._room // (sharers + (len(self._cut) > sharers))
            sharers -= is_used
            if share < VALUE_CHARS or (objects <= 0 and not is_used and not fits):
                continue
            longer, left = self._longer(named, before + share, 1 << 30 if is_used else max(objects, 0))
            objects = objects if is_used else left
            if len(longer["value"]) > len(variable["value"]) or "truncated" not in longer:
                variable.pop("truncated")
                variable.update(longer)
                self._room -= bytes_in_json(variable["value"]) - before
        for copy, original in self._copies:
            added = bytes_in_json(original["value"]) - bytes_in_json(copy["value"])
            if "truncated" not in original and added < self._room:
                copy.pop("truncated")
                copy.update({**original, "name": copy["name"]})
                self._room -= added

    def _first(self, named: NamedValue, is_used: bool) -> RawVariable:
        """An object that is in several frames is rendered once."""
        key = id(named.value), bool(named.is_secret)
        if known := self._known.get(key):
            variable: RawVariable = {**known, "name": named.name}
            self._copies += [(variable, known)] if "truncated" in known else []
        else:
            is_internal = _is_library_internal(named.value, self._seen)
            chars = VALUE_CHARS if is_internal or self._room < self._whole / 2 else FIRST_CHARS
            renderer = self._renderer(chars if self._room > self._whole / 4 else TIGHT_CHARS)
            variable = self._known[key] = describe(named, renderer, None, self._mask)
            if "truncated" in variable and not is_internal:
                self._cut.append((is_used, named, variable))
        self._room -= bytes_in_json(variable["name"] + variable["value"] + variable["type"]) + VARIABLE_BYTES
        return variable

    def _longer(self, named: NamedValue, room: int, objects: int) -> tuple[RawVariable, int]:
        """Also returns how many objects may still be opened. A character may take several bytes, hence two tries."""
        renderer = self._renderer(room, objects)
        variable = describe(named, renderer, None, self._mask)
        size = bytes_in_json(variable["value"])
        if size > room + VALUE_CHARS:
            chars = len(variable["value"]) * room // size
            variable = describe(named, self._renderer(chars, objects), None, self._mask)
        return variable, renderer.objects

    def _renderer(self, chars: int, objects: int = 1 << 30) -> Renderer:
        return Renderer(chars, self._mask if self._masked else None, "never", DATA_LEVELS, objects, self._seen)


def _length(value: object) -> int:
    """The length of a text. Any other value may be of any length."""
    base = contents.base_of(value, contents.TEXTS)
    return base.__len__(value) if base else 1 << 60


def _is_library_internal(value: object, seen: Seen) -> bool:
    """Whether it is an installed library's object, such as an engine, that has no renderer and is no dataclass."""
    cls = type(value)
    if issubclass(cls, (dict, int, float, *contents.TEXTS, *contents.SEQUENCES)):
        return False
    target, view = seen.resolve(value)
    if view is not None or target is not value or not is_installed(file_of(cls) or ""):
        return False
    return not any(contents.class_attribute(cls, name) for name in ("__dataclass_fields__", "__attrs_attrs__"))
