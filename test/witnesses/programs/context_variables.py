"""Context variables and thread-local data keep their values, and none is added."""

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
    expect(dict(contextvars.copy_context()), {request: number}, "the context")
    expect(vars(local), {"number": number}, "thread-local data")
    return total


def turn():
    contextvars.Context().run(serve, 7)


run(turn)
