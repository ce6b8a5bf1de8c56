"""Prints the modules written in Python that using the injector loads, beyond those that `os` and `ctypes` need."""

import ctypes  # noqa: F401
import os
import struct  # noqa: F401
import sys

sys.path.insert(0, os.path.join(os.path.dirname(os.path.abspath(__file__)), "../../../src/python"))
before = set(sys.modules)
__import__("podbreak_injector").check(os.getpid())
for name in sorted(set(sys.modules) - before):
    if getattr(sys.modules[name], "__file__", "").endswith(".py") and not name.startswith("podbreak_injector"):
        print(name)
