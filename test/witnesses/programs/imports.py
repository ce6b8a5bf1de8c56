"""Nothing is imported through the program's path or its finders, and `sys.modules` stays as it is."""

import os
import sys

from witness import Stumble, expect, run, stumbling


class Finder:
    @staticmethod
    def find_spec(name, *_):
        expect(name, None, "an import")


def state():
    return dict(sys.modules), list(sys.path), list(sys.meta_path), set(sys.path_importer_cache)


def turn():
    with stumbling:
        raise Stumble  # mark: probe
    expect(sys.modules.keys() - STATE[0].keys(), set(), "new modules")
    expect(state() == STATE, True, "the import system")


sys.path.insert(0, os.path.join(os.path.dirname(__file__), "namesakes"))
sys.meta_path.insert(0, Finder)
STATE = state()
run(turn)
