"""A function's code can be marshalled and its constants pickled, as cloudpickle does, and the copy runs."""

import marshal
import pickle
import types

from witness import Stumble, expect, run, stumbling


def score(row):
    with stumbling:
        raise Stumble  # mark: probe
    return row * 2


def turn():
    code = score.__code__
    pickle.dumps(code.co_consts)
    copy = types.FunctionType(marshal.loads(marshal.dumps(code)), {"stumbling": stumbling, "Stumble": Stumble, **BASE})
    expect([score(2), copy(2)], [4, 4], "the results")


BASE = {"__builtins__": __builtins__}
run(turn)
