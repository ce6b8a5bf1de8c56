"""The program can look through its own heap, as leak hunters do, though the agent's objects are in it."""

import gc

from witness import Stumble, expect, run, stumbling


class Tensor:
    is_tensor = True


def turn():
    with stumbling:
        raise Stumble  # mark: probe
    found = [each for each in gc.get_objects() if getattr(each, "is_tensor", None) is True and each is not Tensor]
    expect(found, [MINE], "the tensors")


MINE = Tensor()
run(turn)
