"""Prints the threads of a core file as JSON. It runs on the user's machine, with pystack's folder, the core file and
the image's folder as arguments."""

from __future__ import annotations

import json
import os
import struct
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

sys.path.insert(0, sys.argv[1])

from pystack.engine import CoreFileAnalyzer, NativeReportingMode, get_process_threads_for_core
from pystack.errors import PystackError
from pystack.types import NativeFrame, frame_type

VALUE_CHARS = 200
MAX_FRAMES = 200
PAGE_BYTES, SEGMENT_BYTES = 4096, 56
HEADER_BYTES = 64  # not compared, since a copy with debugging symbols has another


def read(core: Path, root: str) -> dict[str, Any]:
    maps = [each for each in CoreFileAnalyzer(core).extract_maps() if str(each.path).startswith("/")]
    starts = {str(each.path): each.start for each in reversed(maps)}
    here = {str(each.path): os.path.join(root, str(each.path).lstrip("/")) for each in maps}
    pages = _first_pages(core, set(starts.values()))
    unmatched = [path for path in here if starts[path] in pages and _first_page(here[path]) != pages[starts[path]]]
    program = next(iter(here), "")
    for path in (program, *(path for path in here if os.path.basename(path).startswith("libpython"))):
        if not os.path.isfile(here[path]):
            return {"mismatch": f"The process ran {path}, and there is no {here[path]}."}
        if path in unmatched:
            return {"mismatch": f"{here[path]} is not the build that the process ran."}
    executable, folders = Path(here[program]), ":".join(dict.fromkeys(map(os.path.dirname, here.values())))
    threads = get_process_threads_for_core(core, executable, folders, NativeReportingMode.ALL, locals=True)
    return {
        "pid": CoreFileAnalyzer(core).extract_pid(),
        "unmatched": sorted(map(os.path.basename, unmatched)),
        "threads": [
            {"id": each.tid, "holdsGil": each.holds_the_gil > 0, "frames": list(_frames_of(each))[::-1][:MAX_FRAMES]}
            for each in threads
        ],
    }


def _first_pages(core: Path, addresses: set[int]) -> dict[int, bytes]:
    """A core file has the first page of each program and library. That tells builds apart, with a build id or not."""
    with core.open("rb") as file:
        table, count = struct.unpack("<32xQ16xH", file.read(58))
        segments = struct.iter_unpack("<8xQQ8xQ16x", os.pread(file.fileno(), count * SEGMENT_BYTES, table))
        pages = {
            at: os.pread(file.fileno(), PAGE_BYTES, offset) for offset, at, size in segments if size and at in addresses
        }
    return {at: page[HEADER_BYTES:] for at, page in pages.items() if page.startswith(b"\x7fELF")}


def _first_page(path: str) -> bytes | None:
    if not os.path.isfile(path):
        return None
    with open(path, "rb") as file:
        return file.read(PAGE_BYTES)[HEADER_BYTES:].ljust(PAGE_BYTES - HEADER_BYTES, b"\0")


def _frames_of(thread: Any) -> Iterator[dict[str, Any]]:
    """Outermost first: the Python frames, and then the native ones that the last of those has called."""
    for frame in thread.frames:
        variables = {**frame.arguments, **frame.locals}
        yield {
            "name": frame.code.scope,
            "file": frame.code.filename,
            "line": frame.code.location.lineno,
            **(
                {"locals": [{"name": name, "value": _cut(text)} for name, text in variables.items()]}
                if variables
                else {}
            ),
        }
    kinds = [frame_type(each, thread.python_version) for each in thread.native_frames]
    start = max((index for index, kind in enumerate(kinds) if kind == NativeFrame.FrameType.EVAL), default=0)
    for frame, kind in list(zip(thread.native_frames, kinds))[start:]:
        is_nameless_interpreter = frame.symbol == "???" and "python3" in os.path.basename(frame.library)
        if kind == NativeFrame.FrameType.OTHER and not is_nameless_interpreter:
            file = frame.path if frame.linenumber else frame.library
            yield {"name": frame.symbol, "file": file, "line": frame.linenumber, "native": True}


def _cut(text: str) -> str:
    return text if len(text) <= VALUE_CHARS else text[:VALUE_CHARS] + "..."


if __name__ == "__main__":
    try:
        print(json.dumps(read(Path(sys.argv[2]), sys.argv[3])))
    except PystackError as error:
        print(json.dumps({"unreadable": str(error)}))
