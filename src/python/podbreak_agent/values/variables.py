"""Lists variables and the children of values, a page at a time."""

from __future__ import annotations

import time
from itertools import chain, islice

from ..guard.ownership import pass_on
from . import contents, libraries
from .expressions import secrecy_of, secrecy_of_part
from .mask import REDACTED, Mask
from .parts import holds_secret, is_plain_key, is_scalar, named_parts, parts_of
from .render import CUT, Renderer, type_name
from .view import Text, View, stored

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Iterator, Mapping

    from ..protocol import RawPage, RawVariable
    from .expressions import Secrecy
    from .parts import Part
    from .render import Reprs

VALUE_CHARS = 200
SPECIAL_CHARS = 1000
RESULT_CHARS = 4000
RESULT_BUDGET = 3000  # an expression reaches further than a listing, and its thread is stopped already
NAME_CHARS = 100
PAGE_SIZE = 50
PAGE_BYTES = 8000
PAGE_SECONDS = 0.1


class NamedValue:
    """A `virtual` one is a renderer's field, which no attribute of that name holds."""

    __slots__ = ("is_secret", "is_virtual", "name", "value")

    def __init__(self, name: str, value: object, is_secret: Secrecy, is_virtual: bool = False) -> None:
        self.name, self.value, self.is_secret, self.is_virtual = name, value, is_secret, is_virtual


class Expandable:
    """A value with children. It keeps its mask even if it was listed unmasked, since a later request may be masked."""

    __slots__ = ("is_secret", "mask", "value")

    def __init__(self, value: object, is_secret: Secrecy, mask: Mask) -> None:
        self.value, self.is_secret, self.mask = value, is_secret, mask


class Handles:
    """Numbers for the values that can be expanded. They keep those values alive, so they last for one stop."""

    def __init__(self) -> None:
        self._values: list[Expandable] = []
        self.scope: list[tuple[str, object]] | None = None  # the first scope that was listed: the stopped frame's

    def result_mask(self) -> Mask:
        return Mask(self.scope or (), RESULT_BUDGET)

    def add(self, value: Expandable) -> int:
        self._values.append(value)
        return len(self._values)

    def get(self, handle: int) -> Expandable:
        return self._values[handle - 1]


def describe_result(
    source: str, value: object, handles: Handles | None, mask: Mask, masked: bool = True, reprs: Reprs = "always"
) -> RawVariable:
    """Describes an expression's result. Only here may the user's own `__repr__` run."""
    renderer = Renderer(RESULT_CHARS, mask if masked else None, reprs)
    secrecy = secrecy_of(source, value)
    variable = describe(NamedValue("", value, secrecy), renderer, handles, mask)
    if masked and isinstance(secrecy, tuple) and any(secrecy):
        # Without this field the host would judge the whole result by the names in the expression.
        variable.setdefault("redacted", False)
    return variable


def describe_special(name: str, value: object, handles: Handles | None, mask: Mask, masked: bool) -> RawVariable:
    """Describes a stop's exception, or what a function has returned. `name` is then the function's."""
    renderer = Renderer(SPECIAL_CHARS, mask if masked else None)
    return describe(NamedValue(name, value, holds_secret(name, value)), renderer, handles, mask)


def visible(scope: Mapping[str, object]) -> list[tuple[str, object]]:
    return [(name, value) for name, value in list(scope.items()) if type(name) is str and not contents.is_special(name)]


def list_scope(
    scope: Mapping[str, object],
    handles: Handles | None,
    start: int = 0,
    count: int = PAGE_SIZE,
    masked: bool = True,
    mask: Mask | None = None,
) -> RawPage:
    pairs = visible(scope)
    mask = mask or Mask(pairs)
    if handles and handles.scope is None:
        handles.scope = pairs
    named = (NamedValue(name, value, holds_secret(name, value)) for name, value in pairs[start:])
    return _page(named, handles, start, count, mask, masked)


def list_children(
    parent: Expandable, handles: Handles, start: int = 0, count: int = PAGE_SIZE, masked: bool = True
) -> RawPage:
    return _page(_children(parent, start, masked), handles, start, count, parent.mask, masked)


def describe(named: NamedValue, renderer: Renderer, handles: Handles | None, mask: Mask) -> RawVariable:
    value = named.value
    is_secret = mask.knows(value) or named.is_secret
    rendering = renderer.render(value, is_secret)
    text = rendering.text
    variable: RawVariable = {"name": _short(named.name), "value": text, "type": _short(type_name(value))}
    if rendering.truncated:
        variable["truncated"] = True
    if REDACTED in text:
        variable["redacted"] = True
    if named.is_virtual:
        variable["virtual"] = True
    if handles and _has_children(value):
        variable["ref"] = handles.add(Expandable(value, is_secret, mask))
    return variable


def _page(
    named: Iterable[NamedValue], handles: Handles | None, start: int, count: int, mask: Mask, masked: bool
) -> RawPage:
    """`next` is where the following page starts, if there is one."""
    variables: list[RawVariable] = []
    size, deadline = 0, time.thread_time() + PAGE_SECONDS
    try:
        for each in named:
            if len(variables) >= count or size > PAGE_BYTES or (variables and time.thread_time() > deadline):
                break
            variable = describe(each, Renderer(VALUE_CHARS, mask if masked else None), handles, mask)
            variables.append(variable)
            size += bytes_in_json(variable["name"] + variable["value"] + variable["type"])
        else:
            return {"variables": variables, "next": None}
    except RuntimeError:  # another thread changed the container under us
        pass_on()
    return {"variables": variables, "next": start + len(variables)}


def _children(parent: Expandable, start: int, masked: bool) -> Iterator[NamedValue]:
    value, view = libraries.resolve(parent.value)
    is_rendered = view is not None or issubclass(type(value), BaseException)
    parts = islice(_rendered_parts(value, view), start, None) if is_rendered else parts_of(value, start)
    real = {**stored(value), "args": None, "__cause__": None, "__context__": None} if is_rendered else {}
    for index, (label, separator, item, is_secret) in enumerate(parts, start):
        inherited = secrecy_of_part(parent.is_secret, value, index)
        if separator == ": ":
            renderer = Renderer(NAME_CHARS, parent.mask if masked else None)
            label = renderer.render(label, inherited is True and not is_plain_key(label)).text
        is_virtual = type(value) is View or (is_rendered and label not in real)
        yield NamedValue(str(label), item, is_secret or inherited, is_virtual)


def _rendered_parts(value: object, view: View | Text | None) -> Iterator[Part]:
    """What a renderer shows, and then whatever else the object stores."""
    if type(view) is Text:
        return iter(())
    fields = [*view.fields, *_details(view)] if type(view) is View else []
    if issubclass(type(value), BaseException):
        links = ((name, contents.exception_field(value, name)) for name in ("args", "__cause__", "__context__"))  # type: ignore[arg-type]
        fields = [(name, each) for name, each in (*fields, *links) if name and (name[0] != "_" or each is not None)]
    shown = {name for name, _ in fields}
    rest = () if value is view else (pair for pair in contents.fields(value, 0) if pair[0] not in shown)
    return named_parts(value, chain(fields, rest), view.secrets if type(view) is View else ())


def _details(view: View) -> Iterable[tuple[str, object]]:
    try:
        return view.details()
    except Exception:  # a version of the library that is not known
        pass_on()
        return ()


def _has_children(value: object) -> bool:
    if is_scalar(value):
        return False
    value, view = libraries.resolve(value)
    if view is not None or issubclass(type(value), BaseException):
        return type(view) is not Text
    try:
        return not is_scalar(value) and next(parts_of(value), None) is not None
    except RuntimeError:
        pass_on()
        return True


def _short(name: str) -> str:
    return name if len(name) <= NAME_CHARS else name[:NAME_CHARS] + CUT


def bytes_in_json(text: str) -> int:
    return len(text.encode(errors="backslashreplace")) + text.count("\\") + text.count('"')
