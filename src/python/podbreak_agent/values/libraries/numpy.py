"""numpy's arrays and scalars."""

from __future__ import annotations

from ..view import Alias, Text, View, base_named, first, name_of, package_of, stored

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from ..view import Field, Renderers

MAX_VALUES = 20
MAX_ITEM_BYTES = 10_000


def plain_array(array: object) -> Any:
    """The same data as a bare `ndarray`, on which no subclass's code runs."""
    base = base_named(array, "numpy", "ndarray")
    return array if type(array) is base else base.view(array, base)


def first_values(array: Any, count: int) -> list[Any]:
    return first(list(array.flat[:count]) if array.itemsize <= MAX_ITEM_BYTES else [], array.size)


def _array(value: Any) -> View:
    array = plain_array(value)
    fields: list[Field] = [("shape", array.shape), ("dtype", array.dtype), ("values", first_values(array, MAX_VALUES))]
    mask = stored(value).get("_mask")
    if base_named(mask, "numpy", "ndarray"):
        fields.append(("mask", first_values(plain_array(mask), MAX_VALUES)))
    return View(name_of(value), "", fields)


def _scalar(scalar: Any) -> Alias | Text | None:
    if package_of(type(scalar)) != "numpy":
        return None
    return Alias(scalar.item()) if scalar.dtype.kind in "biuV" else Text(str(scalar))


def _dtype(dtype: Any) -> Text | None:
    return Text(str(dtype), is_data=False) if dtype.kind != "T" else Text("StringDType", is_data=False)


RENDERERS: Renderers = {"ndarray": _array, "generic": _scalar, "dtype": _dtype}
