"""debugpy's code, which outlives a session so that the next one in this process starts at once."""

from __future__ import annotations

import binascii
import marshal
import sys

from . import native, source

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import CodeType

PASS_ON = "__pass_on__"  # a name that `engine/private.py` gives pydevd's modules
# Each version of Python needs only one of pydevd's two ways of watching lines.
UNNEEDED = ("pydevd_frame", "pydevd_trace_dispatch_regular") if sys.version_info >= (3, 12) else ("sys_monitoring",)

debugpy: dict[str, CodeType] = {}


def compile_debugpy(sources: dict[str, str], share: bool) -> str | None:
    """`sources` has pydevd's files by module name. With `share`, it returns what `adopt_debugpy` takes."""
    codes = {
        name: source.compile_quietly(_guard_handlers(text), f"{native.OWN_FILES}/debugpy/{name}.py", "exec")
        for name, text in sources.items()
        if not name.endswith(UNNEEDED)
    }
    debugpy.update(codes)
    return binascii.b2a_base64(marshal.dumps(codes)).decode() if share else None


def adopt_debugpy(shared: str) -> None:
    debugpy.update(marshal.loads(binascii.a2b_base64(shared)))


def _guard_handlers(text: str) -> str:
    """Puts a clause in front of each `except`, so that none swallows an exception of the service's."""
    rows = []
    for row in text.split("\n"):
        statement = row.lstrip()
        if statement.startswith(("except:", "except ")):
            rows.append(f"{row[: -len(statement)]}except {PASS_ON}(): pass")
        rows.append(row)
    return "\n".join(rows)
