"""An exception's message. It is what `str` gives, wherever that runs no application code and shows no secret."""

from __future__ import annotations

from _contextvars import copy_context

from ..guard.ownership import pass_on
from . import contents, libraries
from .mask import Mask
from .plain import holds_secrets, is_plain
from .render import CUT, Renderer, type_name
from .view import View, public, stored

TYPE_CHECKING = False
if TYPE_CHECKING:
    from .render import FrameLocals

MESSAGE_CHARS = 1000
PART_CHARS = 300


def describe_exception(error: BaseException, masked: bool = True, scopes: FrameLocals = ()) -> str:
    """The secrets of `scopes` are masked in it."""
    message = exception_message(error, Mask.of_scopes(scopes) if masked else None)
    return f"{type_name(error)}: {message}" if message else type_name(error)


def exception_message(error: BaseException, mask: Mask | None, limit: int = MESSAGE_CHARS) -> str:
    try:
        message = copy_context().run(_own_message, error, mask)  # the text of a Decimal sets a context variable
    except Exception:
        pass_on()
        message = None
    if message is None:
        message = _from_parts(error, mask)
    start = mask.cover(message[: limit + mask.reach], limit) if mask else message[:limit]
    return start + CUT if len(message) > limit else start


def _own_message(error: BaseException, mask: Mask | None) -> str | None:
    if maker := libraries.message_maker(error):
        return maker(error, lambda value, is_secret=False: _shown(value, mask, is_secret), mask is not None)
    arguments = contents.exception_field(error, "args")
    if not is_plain(error) or (mask and holds_secrets([arguments, stored(error)])):
        return None
    return str.__str__(str(error))


def _from_parts(error: BaseException, mask: Mask | None) -> str:
    """Its arguments, or else what it stores."""
    arguments = contents.exception_field(error, "args")
    if len(arguments) == 1 and type(arguments[0]) is str and not issubclass(type(error), KeyError):
        return arguments[0]
    _, view = libraries.resolve(error)
    fields = view.fields if type(view) is View else [("", each) for each in arguments] or public(stored(error))
    return Renderer(MESSAGE_CHARS, mask).render(View("", "", fields[:20]), False).text[1:].removesuffix(")")


def _shown(value: object, mask: Mask | None, is_secret: bool) -> str:
    return Renderer(PART_CHARS, mask).render(value, is_secret).text
