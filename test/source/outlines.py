"""Compiles the given files, and prints the relay's outline of each: `outlines.py SOURCE_FOLDER SCRATCH FILE...`."""

import json
import py_compile
import sys
import types

folder, scratch, *files = sys.argv[1:]
package = sys.modules["podbreak_relay"] = types.ModuleType("podbreak_relay")
package.__path__ = [f"{folder}/podbreak_relay"]

from podbreak_relay.bytecode import outline  # noqa: E402


def outline_of(file):
    py_compile.compile(file, f"{scratch}/module.pyc", doraise=True)
    return outline(f"{scratch}/module.py")


print(json.dumps([outline_of(file) for file in files]))
