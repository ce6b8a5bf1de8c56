"""Context variables and thread-local data keep their values, and none is added but podbreak's two, for a while."""

import contextvars
import decimal
import threading

from witness import Stumble, expect, run, stumbling

request = contextvars.ContextVar("request")
local = threading.local()
PRICE = decimal.Decimal("1.50")  # showing it must not create a decimal context


def serve(number):
    request.set(number)
    local.number, total = number, PRICE
    with stumbling:
        raise Stumble(total)  # mark: probe
    theirs = {
        each: value for each, value in contextvars.copy_context().items() if not each.name.startswith("podbreak.")
    }
    expect(theirs, {request: number}, "the context")
    expect(vars(local), {"number": number}, "thread-local data")
    return total


def turn():
    context = contextvars.Context()
    context.run(serve, 7)
    expect(dict(context), {request: 7}, "the context afterwards")


run(turn)
