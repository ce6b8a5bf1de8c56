"""`StepEvents` on debugpy's tracing engine, pydevd, which decides what code to instrument and which lines to report.

Only that part of pydevd is loaded. The part that talks to a client starts four threads, patches `threading`, runs
property getters and prints to the service's log. Only this package uses pydevd's private names.
"""

from __future__ import annotations

import sys

from ..errors import AgentError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ..events import StepEvents
    from ..library import Application


def step_events(application: Application) -> StepEvents:
    get_debugger = getattr(sys.modules.get("pydevd"), "get_global_debugger", None)
    if get_debugger and get_debugger():
        raise AgentError(
            "ALREADY_ATTACHED",
            "The process already runs under another debugger.",
            "Connect to that debugger, or take a snapshot, which needs none.",
        )
    if sys.version_info >= (3, 12):
        from .monitoring import EngineEvents
    else:
        from .tracing import EngineEvents
    return EngineEvents(application)
