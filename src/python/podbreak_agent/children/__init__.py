"""Makes the Python processes that this one starts join the session before they run.

A forked child connects to the relay itself. A child that runs another program gets the relay's start-up hook on its
PYTHONPATH. The entry is added as the child starts, so this process's own environment does not change.
"""

from __future__ import annotations

import _posixsubprocess
import os
import sys

from .. import native

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Mapping
    from typing import Any

ENVIRONMENT = 5  # the index of the environment among the arguments of `fork_exec`


class Children:
    def __init__(self, payload: str, path: str) -> None:
        """`payload` is the code that connects a fork, and `path` is the hook's entry for PYTHONPATH."""
        self._payload = compile(payload, f"{native.OWN_FILES}/payload.py", "exec", dont_inherit=True)
        self._hook = os.fsencode(path)
        self._starting: set[int] = set()  # the threads that are forking only to run another program
        self._replaced: list[tuple[Any, Any]] = []
        self._on = True
        sys.modules.setdefault("_posixsubprocess", _posixsubprocess)  # a later import must get the one that is patched
        self._replace(_posixsubprocess, "fork_exec", self._fork_exec)
        for name in ("posix_spawn", "posix_spawnp", "execve"):
            self._replace(os, name, self._with_hook)
        self._replace(os, "execv", lambda _, path, argv: os.execve(path, argv, os.environ))

    def off(self) -> None:
        """Takes no lock, since it also runs in a forked child."""
        self._on = False
        while self._replaced:
            _swap(*reversed(self._replaced.pop()))

    def connect_from_fork(self) -> bool:
        """Connects a forked child to the relay, and returns whether it tried.

        A fork that only runs another program is skipped. So is one that an evaluated expression made, which must not
        wait for the debugger.
        """
        callers = [frame.f_code for frame in native.stack(sys._getframe(1))]
        first_outside = next((index for index, code in enumerate(callers) if not native.is_own(code)), 0)
        if native.get_ident() in self._starting or any(map(native.is_own, callers[first_outside:])):
            return False
        exec(self._payload, {})
        return True

    def _replace(self, module: object, name: str, wrapper: Callable[..., object]) -> None:
        theirs = getattr(module, name)

        def ours(*arguments: Any, **options: Any) -> object:
            # Code that imported it by name may call it long after the session.
            return wrapper(theirs, *arguments, **options) if self._on else theirs(*arguments, **options)

        self._replaced.append((theirs, ours))
        _swap(theirs, ours)

    def _fork_exec(self, fork_exec: Callable[..., object], *arguments: Any) -> object:
        given = arguments[ENVIRONMENT]
        env = os.environb if given is None else dict(entry.partition(b"=")[::2] for entry in given)
        entries = [b"=".join(pair) for pair in self._hooked(env).items()]
        self._starting.add(native.get_ident())
        try:
            return fork_exec(*arguments[:ENVIRONMENT], entries, *arguments[ENVIRONMENT + 1 :])
        finally:
            self._starting.discard(native.get_ident())

    def _with_hook(self, start: Callable[..., object], path: object, argv: object, env: Any, **options: Any) -> object:
        return start(path, argv, self._hooked(os.environb if env is None else env), **options)

    def _hooked(self, env: Mapping[Any, Any]) -> dict[bytes, bytes]:
        hooked = {os.fsencode(name): os.fsencode(value) for name, value in env.items()}
        hooked[b"PYTHONPATH"] = b":".join(filter(None, [self._hook, hooked.get(b"PYTHONPATH")]))
        return hooked


def _swap(old: object, new: object) -> None:
    """Replaces a function under every name, since `subprocess` keeps `fork_exec` under a name of its own."""
    for module in filter(None, (os, _posixsubprocess, sys.modules.get("subprocess"))):
        for name, value in list(vars(module).items()):
            if value is old:
                setattr(module, name, new)
