"""Carries the work into thread pools. A plain executor copies no context, and a trace function is one thread's."""

from __future__ import annotations

from functools import partial

from . import work
from .patches import loaded

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

    from .patches import Patches


def wrap_pools(patches: Patches) -> None:
    patches.attribute(loaded("concurrent.futures.thread", "ThreadPoolExecutor"), "submit", partial(_carrying, 1))
    patches.attribute(loaded("anyio.to_thread"), "run_sync", partial(_carrying, 0))


def _carrying(index: int, submit: Callable[..., Any]) -> Callable[..., Any]:
    """Wraps `submit` so that its job runs as part of the current work. `index` is the job's argument position."""

    def carry(*arguments: Any, **keywords: Any) -> Any:
        doing = work.current.get()
        if (doing.request or doing.recording) and len(arguments) > index:
            job = partial(work.run, doing, work.caller.get(), arguments[index])
            arguments = (*arguments[:index], job, *arguments[index + 1 :])
        return submit(*arguments, **keywords)

    return carry
