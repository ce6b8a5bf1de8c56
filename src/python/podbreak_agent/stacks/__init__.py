"""Every thread's and task's stack, and what each is doing. It takes no lock of the service's, and changes nothing."""

from __future__ import annotations

from .. import capture, frame_locals, lines
from ..library import Application
from ..values.listing import Listing
from ..values.mask import Mask
from ..values.variables import visible
from .current_request import request_in
from .waits import explain_waits
from .watching import key_of, watch

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ..protocol import FoldedStacks, RawGroup, StacksResult
    from .watching import Watched

MAX_STACKS = 100
MAX_NAMES = 10
MAX_EXAMPLES = 3  # of a group's requests, and of its waits
LOCALS_BYTES = 3000


def all_stacks(roots: list[str], with_locals: bool, masked: bool) -> StacksResult:
    threads, tasks, has_all_greenlets = watch()
    explain_waits([*threads, *tasks])
    _name_pooled_requests(threads, tasks)
    application = Application(roots)
    return {
        "threads": _fold(threads, application, with_locals, masked),
        "tasks": _fold(tasks, application, with_locals, masked),
        "has_all_greenlets": has_all_greenlets,
    }


def _name_pooled_requests(threads: list[Watched], tasks: list[Watched]) -> None:
    """A task that only waits for its pool's thread is marked as waiting for that."""
    pooled = {id(each.request.token()): each for each in threads if each.request and each.request.token}
    pooled.pop(id(None), None)
    for task in tasks if pooled else ():
        thread = pooled.get(id(getattr(task.owner(), "_fut_waiter", None)))
        if thread and thread.request:
            task.wait = {"kind": "thread", "name": thread.name, "holders": [], "in_cycle": False}
            thread.request.label = request.label if (request := request_in(task.frames())) else None


def _fold(all_watched: list[Watched], application: Application, with_locals: bool, masked: bool) -> FoldedStacks:
    """Groups equal stacks. If there are too many groups, the small ones outside the application go first."""
    alike: dict[object, list[Watched]] = {}
    for each in all_watched:
        wait = each.wait and (each.wait["kind"], each.wait["in_cycle"])
        alike.setdefault((key_of(each.calls), each.is_still, each.steady, wait, each.blocks > 0), []).append(each)

    def rank(group: list[Watched]) -> tuple[bool, bool, int]:
        first = group[0]
        is_own = any(application.owns(code.co_filename) for code, _ in first.calls)
        return not (first.wait or first.blocks), not is_own, -len(group)

    ordered = sorted(alike.values(), key=rank)
    groups = list(map(_describe, ordered[:MAX_STACKS]))
    for group, (first, *_) in zip(groups, ordered) if with_locals else ():
        _add_locals(group, first, application, masked)
    return {"groups": groups, "omitted": sum(map(len, ordered[MAX_STACKS:]))}


def _describe(group: list[Watched]) -> RawGroup:
    first, calls = group[0], group[0].calls[: capture.MAX_FRAMES]
    requests = (each.request if each.ident else request_in(each.frames()) for each in group[:MAX_NAMES])
    return {
        "names": [each.name for each in group[:MAX_NAMES]],
        "count": len(group),
        "frames": [{"name": code.co_name, "file": code.co_filename, "line": line or 0} for code, line in calls],
        "ident": first.ident,
        "moved": len(first.calls) - first.steady,
        "is_still": first.is_still,
        "is_on_loop": bool(first.ident) and any(code.co_flags & lines.CO_COROUTINE for code, _ in calls),
        "cpu": sum(each.cpu for each in group),
        "requests": list({each.label: None for each in requests if each and each.label})[:MAX_EXAMPLES],
        "waits": [{**each.wait, "waiter": each.name} for each in group[:MAX_EXAMPLES] if each.wait],
        "blocks": max(each.blocks for each in group),
    }


def _add_locals(group: RawGroup, watched: Watched, application: Application, masked: bool) -> None:
    """Adds the variables of the application's calls that are still where they were seen."""
    scopes = {}
    for index, frame in zip(reversed(range(len(watched.calls))), reversed(watched.frames())):
        code, line = watched.calls[index]
        if frame.f_code is not code:
            break
        if index < len(group["frames"]) and application.owns(code.co_filename) and code.co_name != "<module>":
            scopes[index] = visible(frame_locals.variables(frame))
        if frame.f_lineno != line:
            break
    listing = Listing(LOCALS_BYTES, Mask(pair for pairs in scopes.values() for pair in pairs), masked)
    for index in sorted(scopes):
        group["frames"][index]["locals"] = listing.add(scopes[index])
