"""An exception that ends a function reaches the caller unchanged, and the function's variables are then freed."""

import weakref

from witness import Stumble, expect, run, stumbling


class Batch:
    pass


def fail(references):
    batch = Batch()
    references.append(weakref.ref(batch))
    with stumbling:
        raise Stumble  # mark: probe
    raise LookupError("no rate")


def turn():
    references, seen = [], None
    try:
        fail(references)
    except LookupError as error:
        seen = error.args, error.__context__
    expect(seen, (("no rate",), None), "the exception")
    expect(references[0](), None, "the ended function's variable")


run(turn)
