"""Puts start-up hooks on the PYTHONPATH of the programs that the service starts.

The functions that start a program are wrapped while there is any hook. A wrapper only passes its arguments on; what
changes them runs inside the guard. Nothing takes a lock, since `remove_hook` also runs in a forked child.
"""

from __future__ import annotations

import os
import sys
from itertools import chain, count, takewhile
from operator import floordiv
from time import monotonic

from .. import guard, native
from ..capi import OBJECT, WORD, WORD_BYTES, address_of, c_function, words
from ..guard.ownership import pass_on

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable
    from types import FrameType
    from typing import Any

    Environment = dict[bytes, bytes]

# Where each function has the program's arguments and its environment, among its own arguments.
POSITIONS = {"fork_exec": (0, 5), "posix_spawn": (1, 2), "posix_spawnp": (1, 2), "execve": (1, 2), "execv": (1, 2)}
STARTING_S = 0.25  # how long a new program needs until the relay can see that it uses the hook

_hooks: dict[str, bool] = {}  # by path: whether every program gets it
_originals: dict[str, tuple[Any, Any]] = {}  # by name: the service's function, and its wrapper
_starting_until = [0.0]
_bytes_from = c_function("PyBytes_FromString", OBJECT, WORD)


def add_hook(path: str, any_program: bool) -> None:
    _hooks[path] = any_program
    if any_program:
        import _posixsubprocess

        sys.modules.setdefault("_posixsubprocess", _posixsubprocess)  # a later import must get the one that is wrapped
    for name in POSITIONS:
        if theirs := getattr(sys.modules.get("_posixsubprocess") if name == "fork_exec" else os, name, None):
            entry = theirs, _wrapper(name, theirs)
            if _originals.setdefault(name, entry) is entry:
                _swap(*entry)


def remove_hook(path: str) -> None:
    """A wrapper that another tool has wrapped meanwhile stays, and passes every call through."""
    _hooks.pop(path, None)
    for name, (theirs, ours) in list(_originals.items()):
        if not _hooks and _swap(ours, theirs):
            _originals.pop(name, None)
    if native.get_ident() in native.own_threads:
        native.sleep(max(_starting_until[0] - monotonic(), 0))


def _swap(old: object, new: object) -> bool:
    """Replaces a function under every name, since `subprocess` keeps `fork_exec` under a name of its own."""
    modules = filter(None, map(sys.modules.get, ("os", "_posixsubprocess", "subprocess")))
    places = [(module, name) for module in modules for name, value in list(vars(module).items()) if value is old]
    for module, name in places:
        setattr(module, name, new)
    return bool(places)


def _wrapper(name: str, theirs: Callable[..., object]) -> Callable[..., object]:
    with_environment = _originals["execve"][0] if name == "execv" else theirs

    def ours(*arguments: object, **options: object) -> object:
        changed = _with_hooks(name, arguments) if _hooks else None
        return with_environment(*changed, **options) if changed else theirs(*arguments, **options)

    return ours


@guard.guarded
def _with_hooks(_: FrameType, name: str, arguments: tuple[Any, ...]) -> tuple[object, ...] | None:
    """The arguments with the hooks added. None leaves the call as it is, so that a faulty call fails as usual."""
    argv_at, env_at = POSITIONS[name]
    try:
        given = None if name == "execv" else arguments[env_at]
        is_python = _mentions_python(arguments[argv_at])
        if is_python or any(_hooks.values()):
            _starting_until[0] = monotonic() + STARTING_S
        hooks = [os.fsencode(path) for path, any_program in list(_hooks.items()) if any_program or is_python]
        if not hooks:
            return None
        if given is None or name == "fork_exec":
            env = _from_entries(_own_entries() if given is None else given)
        else:
            env = {os.fsencode(key): os.fsencode(value) for key, value in given.items()}
    except (AttributeError, IndexError, TypeError, ValueError):
        pass_on()
        return None
    env[b"PYTHONPATH"] = b":".join(filter(None, [*hooks, env.get(b"PYTHONPATH")]))
    changed = list(map(b"=".join, env.items())) if name == "fork_exec" else env
    return (*arguments[:env_at], changed, *arguments[env_at + 1 :])


def _mentions_python(argv: object) -> bool:
    """Whether the command may run Python, directly or through a shell."""
    if not isinstance(argv, (list, tuple)):
        return False
    command = b" ".join(map(os.fsencode, argv))
    return b"python" in command or b".py" in command or os.fsencode(sys.executable or "python") in command


def _from_entries(entries: Iterable[bytes]) -> Environment:
    return {name: value for name, _, value in (entry.partition(b"=") for entry in entries)}


def _own_entries() -> list[bytes]:
    """The environment that a child inherits. `os.environ` lacks what `os.putenv` or a C library has set."""
    array = filter(None, map(words.__getitem__, [address_of("environ") // WORD_BYTES]))
    indexes = chain.from_iterable(map(count, map(floordiv, array, [WORD_BYTES])))
    return native.uninterrupted(map(_bytes_from, takewhile(bool, map(words.__getitem__, indexes))))
