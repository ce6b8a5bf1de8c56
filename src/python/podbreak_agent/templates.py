"""Recognises the frames that render a Django or Jinja template, so that they can be shown as the template's lines."""

from __future__ import annotations

import re

from . import frame_locals
from .guard.ownership import pass_on
from .values.view import name_of, stored

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import FrameType

    from .protocol import RawFrame

_JINJA_LOCAL = re.compile(r"l_\d+_(\w+)")


def is_template(frame: FrameType) -> bool:
    return "__jinja_template__" in frame.f_globals or is_django(frame)


def is_django(frame: FrameType) -> bool:
    """Django has a frame for each tag that encloses the line."""
    return frame.f_code.co_name == "render_annotated" and frame.f_globals.get("__name__") == "django.template.base"


def is_replayed(frame: FrameType) -> bool:
    """Jinja raises an error again from frames that it makes up, to put the template's lines in the traceback."""
    return "__jinja_exception__" in frame.f_globals


def place_of(frame: FrameType, line: int) -> RawFrame | None:
    """The template's file and line. None for any other frame, and for a version of the library that is not known."""
    try:
        if is_django(frame):
            node = stored(frame_locals.variables(frame, ["self"])["self"])
            return {"name": "<template>", "file": str.__str__(node["origin"].name), "line": int(node["token"].lineno)}
        if "__jinja_template__" in frame.f_globals:
            return _jinja_place(frame, line)
    except Exception:
        pass_on()
    return None


def _jinja_place(frame: FrameType, line: int) -> RawFrame:
    """`debug_info` pairs a line of the template with the first line of its code, as in `1=12&3=15`."""
    pairs = [tuple(map(int, pair.split("="))) for pair in frame.f_globals["debug_info"].split("&") if pair]
    name = frame.f_code.co_name
    return {
        "name": "<template>" if name == "root" else f"<{name.replace('block_', 'block ', 1)}>",
        "file": frame.f_code.co_filename,
        "line": next((own for own, generated in reversed(pairs) if generated <= line), 1),
    }


def variables(frame: FrameType) -> dict[str, object]:
    """The frame's variables. Those of a template's frame are the ones that the template sees."""
    own = frame_locals.variables(frame)
    if not is_template(frame):
        return own
    try:
        return _django_variables(own) if is_django(frame) else _jinja_variables(frame, own)
    except Exception:
        pass_on()
        return own


def _django_variables(own: dict[str, object]) -> dict[str, object]:
    found: dict[str, object] = {}
    for layer in reversed(stored(own["context"])["dicts"][1:]):  # the first has True, False and None
        found.update({name: value for name, value in dict.items(layer) if name not in found})
    return found


def _jinja_variables(frame: FrameType, own: dict[str, object]) -> dict[str, object]:
    found = {
        match[1]: value
        for name, value in own.items()
        if (match := _JINJA_LOCAL.fullmatch(name)) and not name_of(value).endswith("MissingType")
    }
    context = stored(own["context"]) if "context" in own else {"vars": {}, "parent": {}}
    shared = stored(frame.f_globals["environment"])["globals"]
    given = {**context["parent"], **context["vars"]}
    return {**found, **{name: value for name, value in given.items() if name not in found and name not in shared}}
