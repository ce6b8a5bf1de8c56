"""polars' frames and series. They are read through the Rust object inside, below any subclass."""

from __future__ import annotations

from ..view import MORE, View, first, name_of, stored
from . import tables

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from ..view import Renderers

# One value of these may be of any size.
NESTED = ("List", "Array", "Struct")


def _column(series: Any, rows: int) -> tables.Column:
    dtype, length = str(series.dtype()), series.len()
    if dtype.startswith(NESTED):
        return series.name(), dtype, [MORE]
    return series.name(), dtype, first([series.get_index(row) for row in range(min(rows, length))], length)


def _frame(frame: Any) -> View:
    inner = stored(frame)["_df"]
    shape = inner.shape()
    columns = [_column(inner.to_series(at), tables.FRAME_ROWS) for at in range(min(shape[1], tables.MAX_COLUMNS))]
    return tables.frame_view(frame, shape, columns, [])


def _series(series: Any) -> View:
    inner = stored(series)["_s"]
    return tables.series_view(series, inner.len(), _column(inner, tables.SERIES_ROWS), [])


RENDERERS: Renderers = {
    "DataFrame": _frame,
    "Series": _series,
    # Even its schema can take a scan of files.
    "LazyFrame": lambda frame: View(name_of(frame), "not evaluated"),
}
