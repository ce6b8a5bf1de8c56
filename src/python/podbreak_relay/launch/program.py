"""Starts a program below a warden."""

from __future__ import annotations

import _socket
import _thread
import os
import sys

from .. import memory, procfs
from .nameless import path_of

INHERITED_HOOK = 197  # clear of the numbers that shell scripts use


def locate(paths: list[str], cwd: str) -> dict[str, object]:
    """What each path is, and the relay's own interpreter. A bare name is looked for on the PATH."""

    def kind_of(place: str) -> str | None:
        if os.path.isfile(place):
            return "program" if os.access(place, os.X_OK) else "file"
        return "folder" if os.path.isdir(place) else None

    def find(path: str) -> str | None:
        places = (os.path.join(cwd, folder, path) for folder in ([""] if "/" in path else os.get_exec_path()))
        return next(filter(None, map(kind_of, places)), None)

    return {"paths": [*map(find, paths)], "own": sys.executable}


def start(
    hook: int,
    command: list[str],
    cwd: str,
    base_env: dict[str, str] | None = None,
    env: dict[str, str] | None = None,
    stdin: str = "",
) -> _socket.socket:
    """Returns the warden's socket. Shutting that down ends the program."""
    from .warden import Warden

    memory.require_room(os.getpid(), reserve=False)
    if base_env is None:  # not `os.environ`, to which Python may have added a locale
        entries = procfs.read("/proc/self/environ").split("\0")
        base_env = dict(entry.split("=", 1) for entry in entries if "=" in entry)
    env = {**base_env, **(env or {})}
    # The second way to the hook outlasts an entry point's change of user.
    paths = [path_of(hook), f"/proc/self/fd/{INHERITED_HOOK}", *filter(None, [env.get("PYTHONPATH")])]
    env["PYTHONPATH"] = ":".join(paths)

    ours, theirs = _socket.socketpair()
    pid = os.fork()
    if pid == 0:
        try:
            Warden(theirs, {hook: INHERITED_HOOK}).run(command, cwd, env, stdin)
        finally:
            os._exit(0)  # never a failing status: an orphan's goes to PID 1, and gunicorn acts on some
    theirs.close()
    _thread.start_new_thread(os.waitpid, (pid, 0))
    return ours
