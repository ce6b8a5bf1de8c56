"""A server's settings, read from its own frames on the stopped thread's stack."""

from __future__ import annotations

import _signal  # type: ignore[import-not-found]
import sys
import time

from .. import frame_locals

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import FrameType
    from typing import Any

TASK_SHARE = 0.8  # of a task's time limit; the rest is left for the task to finish in


def request_threads(frames: list[FrameType]) -> int | None:
    """The size of the fixed pool of request threads that this thread belongs to, or None if none is known."""
    if worker := _locals_in(frames, "gunicorn/workers/gthread.py", "handle").get("self"):
        return int(worker.cfg.threads)
    return getattr(sys.modules.get("uwsgi"), "cores", None)


def celery_deadline(frames: list[FrameType]) -> float | None:
    """The time, on the monotonic clock, by which a thread that runs a Celery task must resume."""
    tracer = _locals_in(frames, "celery/app/trace.py", "trace_task")
    if "time_start" not in tracer:
        return None
    task = tracer["task"]
    # A pool process was forked from the worker, and still has the worker's frames below its own.
    worker = _locals_in(frames, "celery/worker/worker.py", "start").get("self")
    hard, soft = task.request.timelimit or (None, None)
    limits = (
        hard or task.time_limit or getattr(worker, "time_limit", None),
        soft or task.soft_time_limit or getattr(worker, "soft_time_limit", None),
    )
    shortest = min(filter(None, limits), default=None)
    return None if shortest is None else float(tracer["time_start"] + shortest * TASK_SHARE)


def rq_deadline(frames: list[FrameType]) -> float | None:
    """The time by which a thread that runs an RQ job must resume. RQ's time limit is an alarm."""
    limit = _locals_in(frames, ("rq/worker.py", "rq/worker/base.py"), "perform_job").get("timeout")
    left = _signal.getitimer(_signal.ITIMER_REAL)[0]
    return float(time.monotonic() + left - limit * (1 - TASK_SHARE)) if limit and left else None


def _locals_in(frames: list[FrameType], file: str | tuple[str, ...], function: str) -> dict[str, Any]:
    for frame in frames:
        if frame.f_code.co_name == function and frame.f_code.co_filename.endswith(file):
            return frame_locals.variables(frame)
    return {}
