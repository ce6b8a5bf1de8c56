"""What a starting Python runs as its `sitecustomize`: it joins the session, and waits there for its breakpoints.

Then it returns, and the interpreter runs the program as it always does. So the program's stack, `sys.argv` and
`__main__` are its own. The relay appends one call of `join`.
"""

import os
import sys

INHERITED_HOOK = 197


def join(payload: str, digest: str, hook: str, launched: bool) -> None:
    """`payload` is the text of `payload.py` with its call. `hook` is the entry of PYTHONPATH that led here."""
    _remove_hook([hook, f"/proc/self/fd/{INHERITED_HOOK}"])
    try:
        _run_real_sitecustomize()
    finally:
        if not _is_resource_tracker():
            import threading  # noqa: F401  # new threads are traced through it, and the main thread must load it

            exec(compile(payload, "<podbreak>/payload.py", "exec"), {})
            importer = vars(sys).get("_podbreak_loaded", {}).get(digest)
            if module := importer and importer.modules.get("podbreak_agent.startup_control"):
                module.await_release(or_exit=launched)


def _remove_hook(hooks: list[str]) -> None:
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
