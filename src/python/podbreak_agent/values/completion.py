"""The names that can follow what has been typed. Only what is stored is followed, so no application code runs."""

from __future__ import annotations

import re
from itertools import islice
from types import ModuleType

from . import contents, libraries
from .view import stored

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Mapping
    from typing import Any

MAX_NAMES = 200
MAX_SEARCHED = 10_000
MAX_CHARS = 500
MISSING = object()

_STEP = r"""\.(\w+)|\[(-?\d{1,9})\]|\["([^"\\]*)"\]|\['([^'\\]*)'\]"""
_CHAIN = re.compile(rf"(?<![\w.\])'\"])([^\W\d]\w*)((?:{_STEP})*)\.(\w*)$")
_NAME = re.compile(r"(?<![\w.])\w*$")
_STEPS = re.compile(_STEP)


def completions(text: str, scopes: list[Mapping[str, object]]) -> list[str]:
    """Whole names that the last word of the text may be the start of. `scopes` has the nearest first."""
    text = text[-MAX_CHARS:]
    if name := _NAME.search(text):
        return _starting(name[0], (each for scope in scopes for each in list(scope)))
    chain = _CHAIN.search(text)
    if not chain:
        return []
    value = next((scope[chain[1]] for scope in scopes if chain[1] in scope), MISSING)
    for step in _STEPS.finditer(chain[2]):
        if value is not MISSING:
            key = int(step[2]) if step[2] else step[4] if step[3] is None else step[3]
            value = attribute(value, step[1]) if step[1] else item(value, key)
    return [] if value is MISSING else _starting(chain[7], _attribute_names(value))


def attribute(value: Any, name: str) -> object:
    """What the object or its class stores under the name. MISSING if only code could tell."""
    value, view = libraries.resolve(value)
    own = _own_namespace(value)
    if name in own:
        return own[name]
    found = contents.class_attribute(value if issubclass(type(value), type) else type(value), name)
    if found is not None and contents.class_attribute(type(found), "__get__") is None:
        return found
    return dict(getattr(view, "fields", ())).get(name, MISSING)  # a property may give what its renderer shows


def _own_namespace(value: Any) -> Mapping[str, object]:
    if issubclass(type(value), ModuleType):
        return contents.module_namespace(value)
    return {} if issubclass(type(value), type) else {**stored(value), **dict(islice(contents.fields(value, 0), 100))}


def item(value: Any, key: int | str) -> object:
    """What the container stores under the key. MISSING if only code could tell."""
    value, _ = libraries.resolve(value)
    if issubclass(type(value), dict):
        pairs = list(islice(dict.items(value), MAX_SEARCHED))
        return next((found for each, found in pairs if type(each) is type(key) and each == key), MISSING)
    rows = stored(value).get("_result_cache")  # a QuerySet that has been evaluated
    value = rows if type(rows) is list else value
    base = contents.base_of(value, (list, tuple))
    is_there = base and type(key) is int and -base.__len__(value) <= key < base.__len__(value)
    return base.__getitem__(value, key) if is_there else MISSING


def _attribute_names(value: Any) -> Iterable[object]:
    value, _ = libraries.resolve(value)
    classes = contents.ancestry(value if issubclass(type(value), type) else type(value))
    return [*_own_namespace(value), *(name for cls in classes for name in list(contents.class_namespace(cls)))]


def _starting(typed: str, names: Iterable[object]) -> list[str]:
    """As in Python's own prompt, a private name is offered only once its underscore has been typed."""
    hidden = "_" if not typed else "__" if typed == "_" else " "
    found = {name for name in names if type(name) is str and name.startswith(typed) and not name.startswith(hidden)}
    return sorted(filter(str.isidentifier, found))[:MAX_NAMES]
