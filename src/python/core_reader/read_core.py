"""Prints the threads of a core file as JSON. It runs on the user's machine, with pystack's folder, the core file and
the image's folder as arguments."""

from __future__ import annotations

import json
import os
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


def read(core: Path, root: str) -> dict[str, Any]:
    mapped = list(dict.fromkeys(str(each.path) for each in CoreFileAnalyzer(core).extract_maps() if each.path))
    here = {path: os.path.join(root, path.lstrip("/")) for path in mapped}
    interpreter = [mapped[0], *(path for path in mapped if os.path.basename(path).startswith("libpython"))]
    for path in interpreter:
        if not os.path.isfile(here[path]):
            return {"mismatch": f"The process ran {path}, and there is no {here[path]}."}
    executable, folders = Path(here[mapped[0]]), ":".join(dict.fromkeys(map(os.path.dirname, here.values())))
    differing = _differing(core, executable, folders)
    for path in interpreter:
        if os.path.basename(path) in differing:
            return {"mismatch": f"{here[path]} is not the build that the process ran."}
    threads = get_process_threads_for_core(core, executable, folders, NativeReportingMode.ALL, locals=True)
    used = {os.path.basename(frame.library) for thread in threads for frame in thread.native_frames}
    missing = {os.path.basename(path) for path in mapped if ".so" in path and not os.path.isfile(here[path])}
    return {
        "pid": CoreFileAnalyzer(core).extract_pid(),
        "unmatched": sorted(missing | (differing & used)),
        "threads": [
            {"id": each.tid, "holdsGil": each.holds_the_gil > 0, "frames": list(_frames_of(each))[::-1][:MAX_FRAMES]}
            for each in threads
        ],
    }


def _differing(core: Path, executable: Path, folders: str) -> set[str]:
    found = CoreFileAnalyzer(core, executable, folders).extract_build_ids()
    return {os.path.basename(file) for file, one, other in found if one and other and one != other}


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
        if kind == NativeFrame.FrameType.OTHER:
            file = frame.path if frame.linenumber else frame.library
            yield {"name": frame.symbol, "file": file, "line": frame.linenumber, "native": True}


def _cut(text: str) -> str:
    return text if len(text) <= VALUE_CHARS else text[:VALUE_CHARS] + "..."


if __name__ == "__main__":
    try:
        print(json.dumps(read(Path(sys.argv[2]), sys.argv[3])))
    except PystackError as error:
        print(json.dumps({"unreadable": str(error)}))
