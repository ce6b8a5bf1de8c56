"""The one shape that data frames are shown in."""

from __future__ import annotations

from ..view import Text, View, first, name_of

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ..view import Field

    Column = tuple[object, str, list[object]]  # a name, a dtype and the first values

MAX_COLUMNS = 30
FRAME_ROWS = 5
SERIES_ROWS = 20


def frame_view(frame: object, shape: tuple[int, int], columns: list[Column], more: list[Field]) -> View:
    """Each column is a field, so that one with a secret's name is masked."""
    names = first([name for name, _, _ in columns], shape[1])
    labelled = [
        (name if type(name) is str else f"column {index}", View(dtype, "", [("", values)]))
        for index, (name, dtype, values) in enumerate(columns)
    ]
    return View(name_of(frame), "", [("shape", shape), ("columns", names), *labelled, *more])


def series_view(series: object, length: int, column: Column, more: list[Field]) -> View:
    name, dtype, values = column
    label = name if type(name) is str and name else "values"
    fields: list[Field] = [("shape", (length,)), ("dtype", Text(dtype, is_data=False)), (label, values)]
    return View(name_of(series), "", fields + more)
