"""Every thread's and task's stack, and what each is doing. It takes no lock of the service's, and changes nothing."""

from __future__ import annotations

from .. import capture, frame_locals, lines
from ..library import Application
from ..values.listing import Listing
from ..values.mask import Mask
from ..values.variables import visible
from .errands import errand_in
from .strands import key_of, watch
from .waits import explain_waits

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ..protocol import FoldedStacks, RawGroup, StacksResult
    from .strands import Strand

MAX_STACKS = 100
MAX_NAMES = 10
MAX_EXAMPLES = 3  # of a group's requests, and of its waits
LOCALS_BYTES = 3000


def all_stacks(roots: list[str], with_locals: bool, masked: bool) -> StacksResult:
    threads, tasks, has_all_greenlets = watch()
    explain_waits([*threads, *tasks])
    _name_pooled_errands(threads, tasks)
    application = Application(roots)
    return {
        "threads": _fold(threads, application, with_locals, masked),
        "tasks": _fold(tasks, application, with_locals, masked),
        "has_all_greenlets": has_all_greenlets,
    }


def _name_pooled_errands(threads: list[Strand], tasks: list[Strand]) -> None:
    """A task that only waits for its pool's thread is marked as waiting for that."""
    pooled = {id(each.errand.token()): each for each in threads if each.errand and each.errand.token}
    pooled.pop(id(None), None)
    for task in tasks if pooled else ():
        thread = pooled.get(id(getattr(task.owner(), "_fut_waiter", None)))
        if thread and thread.errand:
            task.wait = {"kind": "thread", "name": thread.name, "holders": [], "in_cycle": False}
            thread.errand.label = errand.label if (errand := errand_in(task.frames())) else None


def _fold(strands: list[Strand], application: Application, with_locals: bool, masked: bool) -> FoldedStacks:
    """Groups those that are alike. If there are too many groups, the small ones outside the application go first."""
    alike: dict[object, list[Strand]] = {}
    for each in strands:
        wait = each.wait and (each.wait["kind"], each.wait["in_cycle"])
        alike.setdefault((key_of(each.calls), each.is_still, each.steady, wait, each.blocks > 0), []).append(each)

    def rank(group: list[Strand]) -> tuple[bool, bool, int]:
        first = group[0]
        is_own = any(application.owns(code.co_filename) for code, _ in first.calls)
        return not (first.wait or first.blocks), not is_own, -len(group)

    ordered = sorted(alike.values(), key=rank)
    groups = list(map(_describe, ordered[:MAX_STACKS]))
    for group, (first, *_) in zip(groups, ordered) if with_locals else ():
        _add_locals(group, first, application, masked)
    return {"groups": groups, "omitted": sum(map(len, ordered[MAX_STACKS:]))}


def _describe(group: list[Strand]) -> RawGroup:
    first, calls = group[0], group[0].calls[: capture.MAX_FRAMES]
    errands = (each.errand if each.ident else errand_in(each.frames()) for each in group[:MAX_NAMES])
    return {
        "names": [each.name for each in group[:MAX_NAMES]],
        "count": len(group),
        "frames": [{"name": code.co_name, "file": code.co_filename, "line": line or 0} for code, line in calls],
        "ident": first.ident,
        "moved": len(first.calls) - first.steady,
        "is_still": first.is_still,
        "is_on_loop": bool(first.ident) and any(code.co_flags & lines.CO_COROUTINE for code, _ in calls),
        "cpu": sum(each.cpu for each in group),
        "requests": list({each.label: None for each in errands if each and each.label})[:MAX_EXAMPLES],
        "waits": [{**each.wait, "waiter": each.name} for each in group[:MAX_EXAMPLES] if each.wait],
        "blocks": max(each.blocks for each in group),
    }


def _add_locals(group: RawGroup, strand: Strand, application: Application, masked: bool) -> None:
    """For the calls of the application that are still where they were seen."""
    scopes = {}
    for index, frame in zip(reversed(range(len(strand.calls))), reversed(strand.frames())):
        code, line = strand.calls[index]
        if frame.f_code is not code:
            break
        if index < len(group["frames"]) and application.owns(code.co_filename) and code.co_name != "<module>":
            scopes[index] = visible(frame_locals.variables(frame))
        if frame.f_lineno != line:
            break
    listing = Listing(LOCALS_BYTES, Mask(pair for pairs in scopes.values() for pair in pairs), masked)
    for index in sorted(scopes):
        group["frames"][index]["locals"] = listing.add(scopes[index])
