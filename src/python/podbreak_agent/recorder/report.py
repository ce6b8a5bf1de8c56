"""Puts a recording that has ended into the protocol's form."""

from __future__ import annotations

import os

from .. import native

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from typing import TypeVar

    from ..protocol import RawCall, RawChange, RawEffect, RawFailure, RawRaised, RawRecording, RawRequest, RawStep
    from .calls import Call
    from .functions import Function
    from .recording import Recording
    from .variables import Change

    T = TypeVar("T")

SLICE = 1000


def report(recording: Recording, request: RawRequest | None, failure: RawFailure | None) -> RawRecording:
    functions: dict[Function, int] = {}
    numbers = {call: number for number, call in enumerate(recording.calls)}
    exceptions = {raised: number for number, raised in enumerate(recording.exceptions.all())}

    def index(function: Function) -> int:
        return functions.setdefault(function, len(functions))

    def parent_of(call: Call) -> int | None:
        parent = call.parent
        while parent and parent not in numbers:
            parent = parent.parent
        return numbers[parent] if parent else None

    calls: list[RawCall] = [
        {
            "function": index(call.function),
            "parent": parent_of(call),
            "called_at": call.called_at,
            "start": call.began_at,
            "end": call.ended_at,
            "returned": call.returned,
            "raised": call.raised.kind if call.raised else None,
            "is_late": call.is_late,
            "hidden": call.repeats.hidden if call.is_first else 0,
            "hidden_seconds": call.repeats.seconds if call.is_first else 0,
        }
        for call in _in_slices(list(numbers))
    ]
    steps: list[RawStep] = [
        {
            "call": numbers[call],
            "line": line,
            "at": at,
            "kind": kind,
            "changes": list(map(_change, changes)),
            "folded": folded,
            "exception": exceptions.get(raised) if raised else None,
        }
        for call, line, at, kind, changes, folded, raised in _in_slices(list(recording.steps))
        if call in numbers
    ]
    raised_ones: list[RawRaised] = [
        {
            "type": each.kind,
            "message": each.message,
            "function": index(each.function),
            "line": each.line,
            "step": each.step,
            "is_handled": each.is_handled,
            "is_replaced": each.is_replaced,
            "count": each.count,
        }
        for each in exceptions
    ]
    effects: list[RawEffect] = [
        {
            "method": each.method,
            "text": each.text,
            "function": index(each.function) if each.function else None,
            "line": each.line,
            "template": {"file": each.template[0], "line": each.template[1]} if each.template else None,
            "step": each.step,
            "start": each.began_at,
            "seconds": each.seconds,
            "count": each.count,
            "status": each.status,
            "error": each.error,
        }
        for each in (*recording.effects.all, *recording.effects.unfinished(recording.seconds))
    ]
    return {
        "functions": [
            {
                "name": each.name(),
                "file": os.path.abspath(each.code.co_filename),
                "line": each.code.co_firstlineno,
                "last_line": each.last_line(),
                "parameters": each.parameters(),
            }
            for each in functions
        ],
        "calls": calls,
        "steps": steps,
        "exceptions": raised_ones,
        "failure": failure,
        "effects": effects,
        "request": request,
        "seconds": recording.seconds,
        "own_seconds": recording.own_seconds,
        "limit": recording.limit,
        "secrets": recording.variables.secrets(),
    }


def _change(change: Change) -> RawChange:
    return {"name": change[0], "value": change[1], "type": change[2], "is_global": change[3]}


def _in_slices(items: list[T]) -> Iterator[T]:
    """Lets the service's threads run between slices."""
    for start in range(0, len(items), SLICE):
        native.sleep(0.001 * bool(start))
        yield from items[start : start + SLICE]
