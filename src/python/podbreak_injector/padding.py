"""Finds a place for the machine code: the unused end of the last page of some library's text.

That memory is already executable and private to the process, so no mapping is made and none can leak. The code is
constant, so injectors can share it, and a thread that still runs it is never disturbed.
"""

from __future__ import annotations

import os
from itertools import chain

from .interpreter import Interpreter
from .procfs import Memory
from .refusal import INJECTION_FAILED, Refusal

MARK = b"podb"
TAG_SIZE = 8
LARGEST_PRIME_IN_32_BITS = 4294967291


class CodeSlot:
    """The place for the code. A tag that identifies this version of the code comes first, and is written atomically."""

    def __init__(self, pid: int, memory: Memory, interpreter: Interpreter, code: bytes) -> None:
        digest = int.from_bytes(code, "little") % LARGEST_PRIME_IN_32_BITS
        tag = MARK + digest.to_bytes(4, "little")
        self.content = tag + code + bytes(-len(code) % 8)
        page = os.sysconf("SC_PAGE_SIZE")

        spare: int | None = None
        # Only objects that are never unloaded.
        system = (o for o in interpreter.objects if "/ld-" in o.path or "/libm." in o.path)
        objects = chain(interpreter.libc, [interpreter.python], system, interpreter.extension_modules)
        for text in (t for o in objects for t in o.text):
            start = (text.stop + 15) & ~15
            padding = memory.read(start, -start % page)
            if len(padding) < len(self.content):
                continue
            if padding.startswith(tag) or not any(padding[: len(self.content)]):
                self.start = start
                return
            if not padding.startswith(MARK):
                # Some linkers leave a copy of the next segment's bytes here. It is usable, but zeros are safer.
                spare = spare or start
        if spare is None:
            raise Refusal(
                INJECTION_FAILED,
                "no_padding",
                f"No library of process {pid} has {len(self.content)} spare bytes for the injected code.",
                "Start the service with `python -m debugpy --listen`.",
            )
        self.start = spare

    @property
    def entry(self) -> int:
        return self.start + TAG_SIZE
