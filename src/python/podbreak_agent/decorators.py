"""Looks through decorators to the function that was written. None of their code runs."""

from __future__ import annotations

from types import FunctionType, MethodType

from .values.view import stored

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

MAX_LAYERS = 20
# The attributes in which cached properties, partials and caches keep their function.
FUNCTION_ATTRIBUTES = ("real_func", "func", "fget", "__wrapped__")


def layers(value: Any, may_wrap: Callable[[type], bool] = lambda _: True) -> list[Any]:
    """The value and all that it wraps, outermost first. `may_wrap` says which other classes' objects to look into."""
    found = [value]
    while len(found) < MAX_LAYERS and (inner := _wrapped_by(found[-1], may_wrap)) is not None:
        found.append(inner)
    return found


def _wrapped_by(value: Any, may_wrap: Callable[[type], bool]) -> object:
    cls = type(value)
    if cls is classmethod or cls is staticmethod or cls is MethodType:
        return value.__func__
    if cls is property:
        return value.fget
    if cls is FunctionType:
        return vars(value).get("__wrapped__")
    held = stored(value) if may_wrap(cls) else {}
    return next((held[name] for name in FUNCTION_ATTRIBUTES if name in held), None)
