"""`sys.exc_info()`, an exception's context and its traceback are the program's own."""

import sys
import traceback

from witness import Stumble, expect, run, stumbling


def handle():
    try:
        {}["key"]
    except KeyError as error:
        with stumbling:
            raise Stumble  # noqa: B904  # mark: probe
        expect(sys.exc_info()[1] is error, True, "the exception being handled")
        raise


def turn():
    try:
        handle()
    except KeyError as error:
        expect((error.__context__, vars(error)), (None, {}), "the context and attributes")
        names = [frame.f_code.co_name for frame, _ in traceback.walk_tb(error.__traceback__)]
        expect(names, ["turn", "handle"], "the traceback")
    expect(sys.exc_info(), (None, None, None), "exc_info afterwards")


run(turn)
