"""The standard library's objects that keep their contents where no attribute shows them."""

from __future__ import annotations

import gc
from itertools import islice

from .. import contents
from ..leaves import leaf_text
from ..view import Alias, Text, View, base_named, counted, first, name_of

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

    from ..view import Renderers

MAX_ITEMS = 100
MAX_MATCH_CHARS = 100_000


def _subclass_of(package: str, name: str, exact: Callable[[Any, Any], object]) -> Callable[[Any], Text | None]:
    """Shows a subclass's instance as the equal instance of the standard class, under its own name."""

    def renderer(value: Any) -> Text | None:
        text = leaf_text(exact(base_named(value, package, name), value))
        return Text(name_of(value) + text[text.index("(") :]) if text else None

    return renderer


def _rebuilt(*fields: str) -> Callable[[Any, Any], object]:
    return lambda base, value: base(*(vars(base)[field].__get__(value) for field in fields))


def _match(match: Any) -> View | None:
    if match.end() - match.start() > MAX_MATCH_CHARS or type(match.string) not in (str, bytes):
        return None
    groups = match.groupdict() or match.groups()
    return View("Match", "", [("", match[0]), ("span", match.span()), *([("groups", groups)] if groups else [])])


def _dictionary_view(name: str) -> Callable[[Any], View]:
    def renderer(value: Any) -> View:
        base = base_named(value, "builtins", name)
        return View(name, "", [("", first(list(islice(base.__iter__(value), MAX_ITEMS)), base.__len__(value)))])

    return renderer


def _frozen_dictionary(value: Any) -> View | None:
    """Copying hashes the keys, so that is done only for str and int."""
    base = base_named(value, "builtins", "frozendict")
    items, count = list(islice(base.items(value), MAX_ITEMS)), base.__len__(value)
    if not all(type(key) is str or type(key) is int for key, _ in items):
        return None
    return View(name_of(value), counted(count, "item") if count > MAX_ITEMS else "", [("", dict(items))])


def _resumable(kind: str, prefix: str) -> Callable[[Any], Text]:
    def renderer(value: Any) -> Text:
        code, frame = getattr(value, f"{prefix}_code"), getattr(value, f"{prefix}_frame")
        place = f"at {code.co_filename}:{frame.f_lineno}" if frame else "that has ended"
        return Text(f"<{kind} {value.__qualname__} {place}>", is_data=False)

    return renderer


def _os_error(error: OSError) -> View:
    arguments = [("", each) for each in contents.exception_field(error, "args")]
    files = [(name, vars(OSError)[name].__get__(error)) for name in ("filename", "filename2")]
    return View(name_of(error), "", arguments + [(name, file) for name, file in files if file is not None])


def _partial(value: Any) -> View:
    function, arguments, keywords = (
        vars(base_named(value, "functools", "partial"))[name].__get__(value) for name in ("func", "args", "keywords")
    )
    return View(name_of(value), "", [("", each) for each in (function, *arguments)] + list(keywords.items()))


RENDERERS: Renderers = {
    "datetime": _subclass_of("datetime", "datetime", lambda base, at: base.combine(base.date(at), base.timetz(at))),
    "date": _subclass_of("datetime", "date", _rebuilt("year", "month", "day")),
    "time": _subclass_of("datetime", "time", _rebuilt("hour", "minute", "second", "microsecond", "tzinfo")),
    "timedelta": _subclass_of("datetime", "timedelta", _rebuilt("days", "seconds", "microseconds")),
    "Decimal": _subclass_of("decimal", "Decimal", lambda base, number: base.copy_sign(number, number)),
    "Match": _match,
    "Pattern": lambda pattern: View("re.compile", "", [("", pattern.pattern)]),
    **{name: _dictionary_view(name) for name in ("dict_keys", "dict_values", "dict_items")},
    "mappingproxy": lambda proxy: Alias(gc.get_referents(proxy)[0]),
    "frozendict": _frozen_dictionary,
    "sentinel": lambda value: View("sentinel", "", [("", value.__name__)]),
    "generator": _resumable("generator", "gi"),
    "coroutine": _resumable("coroutine", "cr"),
    "async_generator": _resumable("async generator", "ag"),
    "slice": lambda value: View("slice", "", [("", value.start), ("", value.stop), ("", value.step)]),
    "OSError": _os_error,
    "partial": _partial,
}
