"""A stack with the variables of the application's frames, for stops and snapshots alike."""

from __future__ import annotations

from types import MemberDescriptorType

from . import native, raising, templates
from .library import is_library
from .line_names import LineNames
from .values import contents
from .values.leaves import NOT_DATA
from .values.listing import Listing
from .values.mask import Mask
from .values.messages import MESSAGE_CHARS, exception_message
from .values.render import type_name
from .values.variables import list_scope, visible

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterator
    from types import CodeType, FrameType, TracebackType

    from .library import Application
    from .protocol import CapturedFrame, ExceptionLink, RawCapture, RawException, RawFrame
    from .values.variables import Handles

MAX_FRAMES = 200
MAX_LISTED_FRAMES = 20
MAX_CAUSES = 8
STOP_BYTES = 4000  # for the callers' variables at a stop; the host can ask for more
FIRST_MESSAGE_CHARS = 4000


class Scene:
    """Where a thread is. `frames[focus]` is the frame to show.

    For frames that the error has ended, `lines` has the line at which it left each one.
    """

    def __init__(
        self,
        frames: list[FrameType],
        focus: int = 0,
        error: BaseException | None = None,
        traceback: TracebackType | None = None,
        lines: dict[FrameType, int] | None = None,
    ) -> None:
        self.frames, self.focus, self.error, self.traceback = frames, focus, error, traceback
        self.lines = lines or {}

    def line_of(self, frame: FrameType) -> int:
        return self.lines.get(frame) or frame.f_lineno or 0


def service_stack(top: FrameType | None) -> list[FrameType]:
    return [frame for frame in native.stack(top) if not native.is_own(frame.f_code)]


def describe_call(code: CodeType, line: int | None) -> RawFrame:
    return {"name": code.co_name, "file": code.co_filename, "line": line or 0}


def first_in_application(frames: list[FrameType], application: Application) -> int:
    return next(
        (index for index, frame in enumerate(frames) if raising.is_application_or_template(frame, application)), 0
    )


def capture(
    scene: Scene,
    application: Application,
    masked: bool,
    room: int = STOP_BYTES,
    handles: Handles | None = None,
    variables: Callable[[FrameType], dict[str, object]] = templates.variables,
    with_callers: bool = True,
) -> tuple[RawCapture, Mask]:
    """With `handles`, the focus has short values that can be expanded. Without, the values share `room` bytes."""
    frames, focus, top = _describe_frames(scene, application), scene.focus, scene.frames[scene.focus]
    listed = [index for index, frame in enumerate(frames) if index > focus and not frame["library"] and with_callers]
    callers = {index: _caller_variables(scene.frames[index], variables) for index in listed[:MAX_LISTED_FRAMES]}
    scope, names = variables(top), LineNames(top.f_code, scene.line_of(top))
    own = visible(scope)
    is_function = top.f_code.co_name != "<module>" and not templates.is_template(top)
    named = names.global_values(top) if is_function else []
    inner = visible(variables(scene.frames[0])) if focus else []
    mask = Mask(own, callers=[*named, *inner, *(pair for pairs in callers.values() for pair in pairs)])

    listing = Listing(room, mask, masked)
    page = list_scope(scope, handles, masked=masked, mask=mask) if handles else listing.add(own, names.locals)
    module = listing.add(named, dict(named))
    for index, pairs in callers.items():
        frames[index]["locals"] = listing.add(pairs)
    if not handles:
        listing.spend_the_rest()
    chain = list(_describe_chain(scene, mask if masked else None))
    return {"frames": frames, "focus": focus, "locals": page, "globals": module["variables"], "exceptions": chain}, mask


def _describe_frames(scene: Scene, application: Application) -> list[CapturedFrame]:
    """A template's frame that repeats the place of the one before it is marked as a library's, so it is folded."""
    described: list[CapturedFrame] = []
    last: object = None
    for frame in scene.frames[: scene.focus + MAX_FRAMES]:
        code, line = frame.f_code, scene.line_of(frame)
        place = templates.place_of(frame, line) if templates.is_template(frame) else None
        if place is None:
            is_own = application.owns_frame(frame)
            described.append({"name": code.co_name, "file": code.co_filename, "line": line, "library": not is_own})
            last = None if is_own else last
            continue
        file = place["file"]
        key = file if templates.is_django(frame) else (file, place["line"])
        is_own = file.startswith("<") or application.owns(file) or not is_library(file)
        is_shown = is_own and key != last
        described.append({"name": place["name"], "file": file, "line": place["line"], "library": not is_shown})
        last = key
    return described


def _caller_variables(
    frame: FrameType, variables: Callable[[FrameType], dict[str, object]]
) -> list[tuple[str, object]]:
    """The variables to list for a caller. At a script's top level, classes, functions and modules are left out."""
    pairs = visible(variables(frame))
    if frame.f_code.co_name != "<module>":
        return pairs
    return [(name, value) for name, value in pairs if not issubclass(type(value), NOT_DATA)]


def _describe_chain(scene: Scene, mask: Mask | None) -> Iterator[RawException]:
    """The error, and then what led to it, as a traceback follows them."""
    error, traceback = scene.error, scene.traceback
    seen: set[int] = set()
    link: ExceptionLink = "raised"
    while error is not None and id(error) not in seen and len(seen) <= MAX_CAUSES:
        seen.add(id(error))
        passed = [
            templates.place_of(frame, line) or describe_call(frame.f_code, line)
            for frame, line in list(raising.passed_through(traceback))[-1:]
        ]
        yield {
            "type": type_name(error),
            "message": exception_message(error, mask, FIRST_MESSAGE_CHARS if link == "raised" else MESSAGE_CHARS),
            "link": link,
            "raised_at": passed[0] if passed else None,
        }
        link, error = earlier_error(error)
        traceback = None if error is None else contents.exception_field(error, "__traceback__")


def earlier_error(error: BaseException) -> tuple[ExceptionLink, BaseException | None]:
    """The next exception in the chain: a group's first member, the cause or the context."""
    members = contents.class_attribute(type(error), "exceptions")
    if type(members) is MemberDescriptorType and members.__objclass__.__name__ == "BaseExceptionGroup":
        return "member", members.__get__(error)[0]
    if (cause := contents.exception_field(error, "__cause__")) is not None:
        return "cause", cause
    is_hidden = contents.exception_field(error, "__suppress_context__")
    return "context", None if is_hidden else contents.exception_field(error, "__context__")
