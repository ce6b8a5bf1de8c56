"""Starts a program as the child of a `ProcessSupervisor`."""

from __future__ import annotations

import _socket
import _thread
import os
import sys

from .. import memory, procfs
from .memory_files import path_of

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Literal

    from ..protocol import LocateResult

    PathKind = Literal["program", "file", "folder"]

INHERITED_HOOK = 197  # the hook's descriptor in the program; above those that shell scripts use


def locate(paths: list[str], cwd: str) -> LocateResult:
    """What each path is, and the relay's own interpreter. A bare name is looked for on the PATH."""

    def kind_of(place: str) -> PathKind | None:
        if os.path.isfile(place):
            return "program" if os.access(place, os.X_OK) else "file"
        return "folder" if os.path.isdir(place) else None

    def find(path: str) -> PathKind | None:
        places = (os.path.join(cwd, folder, path) for folder in ([""] if "/" in path else os.get_exec_path()))
        return next(filter(None, map(kind_of, places)), None)

    return {"paths": [*map(find, paths)], "own": sys.executable}


def start(
    hook: int, command: list[str], cwd: str, base_env: dict[str, str] | None, env: dict[str, str], stdin: str
) -> _socket.socket:
    """Starts the program, and returns the supervisor's socket. Shutting that down ends the program."""
    from .process_supervisor import ProcessSupervisor

    memory.require_headroom(os.getpid(), reserve=False)
    if base_env is None:  # not `os.environ`, to which Python may have added a locale
        entries = procfs.read("/proc/self/environ").split("\0")
        base_env = dict(entry.split("=", 1) for entry in entries if "=" in entry)
    env = {**base_env, **env}
    # The hook is listed twice. The inherited descriptor still works after an entry point has changed user.
    paths = [path_of(hook), f"/proc/self/fd/{INHERITED_HOOK}", *filter(None, [env.get("PYTHONPATH")])]
    env["PYTHONPATH"] = ":".join(paths)

    ours, theirs = _socket.socketpair()
    pid = os.fork()
    if pid == 0:
        try:
            ProcessSupervisor(theirs, {hook: INHERITED_HOOK}).run(command, cwd, env, stdin)
        finally:
            os._exit(0)  # always 0: PID 1 reaps an orphan, and gunicorn reacts to some failing statuses
    theirs.close()
    _thread.start_new_thread(os.waitpid, (pid, 0))
    return ours
