"""What a starting Python runs as its `sitecustomize`: it joins the session, and waits there for its breakpoints.

Then it returns, and the interpreter runs the program as it always does. So the program's stack, `sys.argv` and
`__main__` are its own. The relay appends one call of `join`. Any Python from 3.6 must be able to run this far.
"""

import _signal  # type: ignore[import-not-found]
import os
import sys
import time

INHERITED_HOOK = 197


def join(payload: str, digest: str, hook: str, python: "str | None", wait: "float | None") -> None:
    """`payload` is the text of `payload.py` with its call. `hook` is the entry of PYTHONPATH that led here.

    With `python`, only that version joins. It waits for `wait` seconds at most, or for good if podbreak launched it.
    A service's child that is free-threaded does not join.
    """
    _remove_hook([hook, f"/proc/self/fd/{INHERITED_HOOK}"])
    try:
        _run_real_sitecustomize()
    finally:
        is_supported = sys.implementation.name == "cpython" and sys.hexversion >= 0x03090000
        is_wanted = python in (None, sys.version.split()[0]) and (wait is None or "t" not in sys.abiflags)
        if is_supported and is_wanted and not _is_resource_tracker():
            import _posixsubprocess  # noqa: F401  # so that its own children can be followed
            import threading  # noqa: F401  # new threads are traced through it, and the main thread must load it

            _connect(payload, digest, wait)


def _connect(payload: str, digest: str, wait: "float | None") -> None:
    loaded = vars(sys).setdefault("_podbreak_loaded", {})
    # Each probe that follows the parent has a hook of its own. They share one deadline.
    deadline = wait and loaded.setdefault("deadline", time.monotonic() + wait)
    # The payload would swallow a KeyboardInterrupt.
    mask = _signal.pthread_sigmask(_signal.SIG_BLOCK, [_signal.SIGINT])
    try:
        left = deadline and max(deadline - time.monotonic(), 0.001)
        exec(compile(payload, "<podbreak>/payload.py", "exec"), {"WAIT_S": left})
    except OSError:
        pass  # no descriptor is free
    finally:
        _signal.pthread_sigmask(_signal.SIG_SETMASK, mask)
    module = digest in loaded and loaded[digest].modules.get("podbreak_agent.startup_control")
    if module:
        module.await_release(deadline, or_exit=wait is None)


def _remove_hook(hooks: "list[str]") -> None:
    sys.path[:] = [entry for entry in sys.path if entry not in hooks]
    for hook in hooks:
        sys.path_importer_cache.pop(hook, None)
    own = [entry for entry in os.environ.pop("PYTHONPATH", "").split(":") if entry not in hooks]
    if own:
        os.environ["PYTHONPATH"] = ":".join(own)
    try:
        if "podbreak" in os.readlink(f"/proc/self/fd/{INHERITED_HOOK}"):
            os.close(INHERITED_HOOK)
    except OSError:
        pass  # only a launched program has it


def _run_real_sitecustomize() -> None:
    """Imports the `sitecustomize` that this one hides. If there is none, `site` expects the ImportError."""
    ours = sys.modules.pop("sitecustomize")
    try:
        __import__("sitecustomize")
    finally:
        sys.modules.setdefault("sitecustomize", ours)  # the import that is running this module expects to find it there


def _is_resource_tracker() -> bool:
    """Whether this is multiprocessing's helper process, which runs none of the user's code."""
    with open("/proc/self/cmdline", "rb") as command:
        return b"\0-c\0from multiprocessing.resource_tracker import" in command.read()
