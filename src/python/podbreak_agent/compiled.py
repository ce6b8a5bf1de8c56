"""debugpy's code, which outlives a session so that the next one in this process starts at once."""

from __future__ import annotations

import binascii
import marshal
from types import CodeType

from .native import OWN_FILES

debugpy: dict[str, CodeType] = {}


def compile_debugpy(sources: dict[str, str], share: bool) -> str | None:
    """`sources` has pydevd's files by module name. With `share`, it returns what `adopt_debugpy` takes."""
    codes = {
        name: compile(text, f"{OWN_FILES}/debugpy/{name}.py", "exec", dont_inherit=True, optimize=2)
        for name, text in sources.items()
    }
    debugpy.update(codes)
    return binascii.b2a_base64(marshal.dumps(codes)).decode() if share else None


def adopt_debugpy(shared: str) -> None:
    debugpy.update(marshal.loads(binascii.a2b_base64(shared)))
