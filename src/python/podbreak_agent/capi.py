from __future__ import annotations

import ctypes
from typing import Any


def c_function(name: str, result: Any, *arguments: Any) -> Any:
    """A function of CPython's C API, with a prototype of its own: the service's `ctypes.pythonapi` stays as it is."""
    return ctypes.PYFUNCTYPE(result, *arguments)((name, ctypes.pythonapi))
