"""The program recurses as deep as before, and no deeper.

Before 3.12, a probe needs two levels of it. A request that is watched has up to three more frames, as with middleware.
"""

import sys
import traceback

from witness import Stumble, expect, run, stumbling

sys.setrecursionlimit(120)
ALLOWED = 0 if sys.version_info >= (3, 12) else 2


def walk(levels):
    if levels:
        return walk(levels - 1)
    with stumbling:
        raise Stumble  # mark: probe
    return "leaf"


def deepest():
    for levels in range(125, 0, -1):
        try:
            walk(levels)
            return levels
        except RecursionError:
            pass
    return 0


depths = []


def turn():
    walk(0)
    wrappers = sum(
        frame.f_code.co_filename.startswith("<podbreak>") for frame, _ in traceback.walk_stack(sys._getframe())
    )
    depths.append(deepest() + min(wrappers, 3))
    expect(0 <= depths[0] - depths[-1] <= ALLOWED, True, f"a depth of {depths[-1]} after {depths[0]}")
    expect(sys.getrecursionlimit(), 120, "the limit")


run(turn)
