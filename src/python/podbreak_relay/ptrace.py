"""Calls the injector, as whichever user may trace the process."""

from __future__ import annotations

from . import child, limits, memory, procfs, threads
from .errors import RelayError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

CAP_DAC_OVERRIDE, CAP_SYS_PTRACE = 1 << 1, 1 << 19


def check(pid: int) -> None:
    threads.require_headroom(pid, reserve=False)
    memory.require_headroom(pid, reserve=False)
    import podbreak_injector

    as_tracer(pid, lambda: podbreak_injector.check(pid))


def inject(pid: int, source: str, timeout: float) -> None:
    threads.require_headroom(pid, reserve=True)
    memory.require_headroom(pid, reserve=True)
    import podbreak_injector

    as_tracer(pid, lambda: podbreak_injector.inject(pid, source, timeout))


def as_tracer(pid: int, action: Callable[[], None], size: int = memory.WORKER_BYTES) -> None:
    """`size` is the memory that the work takes, for the case that a helper container has to do it."""
    from podbreak_injector import Refusal

    def translated() -> None:
        try:
            action()
        except Refusal as refusal:
            raise RelayError(refusal.code, refusal.message, refusal.hint, refusal.blocker) from None

    try:
        child.run(translated, user_for(pid))
    except RelayError as error:
        # The host tries a helper container next, which cannot see the worker's cgroup. So its memory is checked here.
        needs_helper = error.fields["code"] == "PTRACE_DENIED" and error.fields["blocker"] != "tracer"
        if needs_helper and "helper" in limits.declared:
            memory.require_headroom(pid, reserve=False, with_helper=True, size=size)
        raise


def user_for(pid: int) -> tuple[int, int] | None:
    """The uid and gid to take before tracing the process, if any."""
    owner = procfs.owner(pid)
    return owner if owner and child.can_become(owner) and not _may_trace_anyone() else None


def _may_trace_anyone() -> bool:
    capabilities = int(procfs.status("self")["CapEff"], 16)
    needed = CAP_SYS_PTRACE | CAP_DAC_OVERRIDE
    return capabilities & needed == needed
