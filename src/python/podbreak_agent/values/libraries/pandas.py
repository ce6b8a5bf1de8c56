"""pandas' frames, series, indexes and scalars. They are read through the block manager, below any subclass."""

from __future__ import annotations

from ..view import MORE, Text, View, base_named, first, is_library_class, name_of, package_of, stored
from . import tables
from .numpy import first_values, plain_array

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from ..view import Field, Renderers


def _column(name: object, array: Any, rows: int) -> tables.Column:
    if base_named(array, "numpy", "ndarray"):
        array = plain_array(array)
        return name, str(array.dtype), first_values(array, rows)
    if package_of(type(array)) != "pandas":  # an extension of the application's, or of another library's
        return name, name_of(array), [MORE]
    return name, array.dtype.name, first([array[row] for row in range(min(rows, len(array)))], len(array))


def _labels(index: Any, count: int) -> list[Any]:
    if package_of(type(index)) != "pandas":
        raise TypeError
    return [index[position] for position in range(min(count, len(index)))]


def _index_field(index: Any, rows: int) -> list[Field]:
    """The default index, which counts from 0, says nothing."""
    counts = stored(index).get("_range")
    is_default = type(counts) is range and counts == range(len(counts))
    return [] if is_default else [("index", first(_labels(index, rows), len(index)))]


def _frame(frame: Any) -> View:
    manager = stored(frame)["_mgr"]
    names, index = manager.axes
    columns = [
        _column(name, manager.iget_values(position), tables.FRAME_ROWS)
        for position, name in enumerate(_labels(names, tables.MAX_COLUMNS))
    ]
    return tables.frame_view(frame, (len(index), len(names)), columns, _index_field(index, tables.FRAME_ROWS))


def _series(series: Any) -> View:
    attributes = stored(series)
    (index,), (block,) = attributes["_mgr"].axes, attributes["_mgr"].blocks
    column = _column(attributes.get("_name"), block.values, tables.SERIES_ROWS)
    return tables.series_view(series, len(index), column, _index_field(index, tables.SERIES_ROWS))


def _index(index: Any) -> View:
    return View(name_of(index), "", [("", first(_labels(index, tables.SERIES_ROWS), len(index)))])


def _scalar(scalar: Any) -> Text | None:
    if package_of(type(scalar)) != "pandas":
        return None
    zone = getattr(scalar, "tzinfo", None)
    return Text(repr(scalar)) if zone is None or is_library_class(type(zone)) else None


RENDERERS: Renderers = {
    "DataFrame": _frame,
    "Series": _series,
    "Index": _index,
    **dict.fromkeys(["Timestamp", "Timedelta", "Period", "Interval", "NaTType", "NAType"], _scalar),
}
