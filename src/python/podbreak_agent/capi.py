"""The C functions and the memory of this process.

It is written on `_ctypes`, because loading a second `ctypes` would reset caches that the service's copy relies on.
"""

from __future__ import annotations

import _ctypes
from types import SimpleNamespace

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


def _simple_type(code: str) -> Any:
    return type(f"c_{code}", (_ctypes._SimpleCData,), {"_type_": code})


BYTE, INT, WORD, OBJECT = map(_simple_type, "BiLO")
WORD_BYTES = 8
INT_BYTES = 4

_PROCESS = SimpleNamespace(_handle=_ctypes.dlopen(None, 0))  # type: ignore[arg-type, unused-ignore]
_ADDRESS_SPACE = 1 << 60

# All of memory, as arrays. An address is divided by the size of an item to give its index.
bytes_at: Any = (BYTE * _ADDRESS_SPACE).from_address(0)
ints: Any = (INT * (_ADDRESS_SPACE // INT_BYTES)).from_address(0)
words: Any = (WORD * (_ADDRESS_SPACE // WORD_BYTES)).from_address(0)
objects: Any = (OBJECT * (_ADDRESS_SPACE // WORD_BYTES)).from_address(0)


def c_function(name: str, result: Any, *arguments: Any, library: str | None = None) -> Any:
    """A function of CPython, of the C library, or of a `library` that is loaded. It is called with the GIL held."""
    flags = _ctypes.FUNCFLAG_CDECL | _ctypes.FUNCFLAG_PYTHONAPI
    prototype = type(name, (_ctypes.CFuncPtr,), {"_argtypes_": arguments, "_restype_": result, "_flags_": flags})
    return prototype((name, SimpleNamespace(_handle=_ctypes.dlopen(library, 0)) if library else _PROCESS))


def address_of(name: str) -> int:
    return int(_ctypes.dlsym(_PROCESS._handle, name))  # type: ignore[attr-defined, unused-ignore]


# The address of the calling thread's PyThreadState.
thread_state = c_function("PyThreadState_Get", WORD)
