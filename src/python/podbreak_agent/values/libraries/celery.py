"""Celery's tasks, requests, signatures and results."""

from __future__ import annotations

from .. import contents, viewpoint
from ..view import NOT_LOADED, View, name_of, present, stored

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from ..view import Renderers

TASK_FIELDS = ("name", "request_stack")


def _task(task: Any) -> View:
    """Its request is on a stack that each thread or greenlet has for itself."""
    attributes = stored(task)
    name, requests = (attributes.get(each) or contents.class_attribute(type(task), each) for each in TASK_FIELDS)
    storage = stored(stored(requests)["_local"])["__storage__"]
    stacks = [storage[key].get("stack") for key in viewpoint.thread_keys() if key in storage]
    return View("Task", name, [("request", stack[-1]) for stack in stacks if stack])


def _request(request: Any) -> View:
    return View(name_of(request), "", present(stored(request), "id", "args", "kwargs", "retries", "eta", "parent_id"))


def _signature(signature: Any) -> View:
    fields = [(name, dict.get(signature, name)) for name in ("args", "kwargs", "options")]
    return View(name_of(signature), dict.__getitem__(signature, "task"), fields)


def _result(result: Any) -> View:
    """Asking for its state would ask the result backend."""
    attributes = stored(result)
    known = attributes.get("_cache") or {"status": attributes.get("_state"), "result": attributes.get("_result")}
    outcome = [("state", known["status"]), ("result", known["result"])] if known["status"] else [("state", NOT_LOADED)]
    return View(name_of(result), "", [("id", attributes["id"]), *outcome])


RENDERERS: Renderers = {"Task": _task, "Context": _request, "Signature": _signature, "AsyncResult": _result}
