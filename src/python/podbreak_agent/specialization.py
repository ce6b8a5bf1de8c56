"""Keeps calls to a function fast after it has been given other code.

CPython specializes a call by the function's version, and clears that when the code or the defaults are assigned. 3.11
and 3.12 then give the function a new version. 3.13 to 3.15 never do, and each call stays slower for good.
"""

from __future__ import annotations

import sys
from _weakref import ref
from types import FunctionType

from . import native, source
from .capi import INT_BYTES, WORD_BYTES, ints, words

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable

IS_NEEDED = (3, 13) <= sys.version_info < (3, 16)
# A PyFunctionObject ends with `vectorcall` and `func_version`.
VERSION_AT = FunctionType.__basicsize__ - WORD_BYTES
VECTORCALL_AT = VERSION_AT - WORD_BYTES
CLEARED = 1 if sys.version_info >= (3, 14) else 0


def restore(functions: Iterable[FunctionType]) -> None:
    """Gives each function an unused version, as 3.12 would, unless a C extension has replaced its `vectorcall`."""
    for function in functions if IS_NEEDED else ():
        is_plain = _vectorcall(function) == _vectorcall(restore)
        if is_plain and ints[_version_index(function)] == CLEARED and (version := _unused_version()):
            ints[_version_index(function)] = version


def _unused_version() -> int | None:
    """Takes the version of a new function. None if this build does not keep versions where and as expected."""
    donor = eval(source.compile_quietly("lambda: None", f"{native.OWN_FILES}/version", "eval"), {})
    code, index = ref(donor.__code__), _version_index(donor)
    version: int = ints[index]
    donor.__defaults__ = None
    is_known = version > CLEARED and ints[index] == CLEARED
    del donor
    # The JIT looks up code by version, so the donor's must be gone.
    return version if is_known and code() is None else None


def _version_index(function: object) -> int:
    return (id(function) + VERSION_AT) // INT_BYTES


def _vectorcall(function: object) -> int:
    return int(words[(id(function) + VECTORCALL_AT) // WORD_BYTES])
