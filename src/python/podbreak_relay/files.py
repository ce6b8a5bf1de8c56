"""The container's files. This also runs alone, through a listening debugpy, so it has no relative import."""

from __future__ import annotations

import os
import stat
import zipimport
from binascii import b2a_base64

TYPE_CHECKING = False
if TYPE_CHECKING:
    from podbreak_relay.protocol import DebugpyLogsResultItem, FileHash

MAX_FILE_BYTES = 4 * 1024 * 1024
MAX_ENTRIES = 100_000
MAX_LOG_FILES = 20
MAX_LOG_BYTES = 64 * 1024
SKIPPED_FOLDERS = {"__pycache__", "node_modules", "site-packages", "dist-packages"}
SYSTEM_FOLDERS = {"/proc", "/sys", "/dev"}


def hash_files(paths: list[str]) -> list[FileHash | None]:
    """Line ends and a byte order mark do not count, so a Windows checkout matches.

    A `.py` path also stands for the `.pyc` file that Python would import in its place.
    """
    from hashlib import sha256

    def describe(path: str) -> FileHash | None:
        content = content_of(path)
        if (compiled := _bytecode_in_place_of(path, content)) is not None:
            return {"real": os.path.realpath(path), "digest": sha256(compiled).hexdigest(), "compiled": True}
        if content is None:
            return None
        text = content.removeprefix(b"\xef\xbb\xbf").replace(b"\r\n", b"\n")
        return {"real": os.path.realpath(path), "digest": sha256(text).hexdigest()}

    return [describe(path) for path in paths]


def read_file(path: str) -> str | None:
    content = content_of(path)
    return None if content is None else b2a_base64(content, newline=False).decode()


def list_python_files(root: str) -> list[str]:
    found: list[str] = []
    entries = 0
    for folder, folders, names in os.walk(root):
        entries += len(folders) + len(names)
        if entries > MAX_ENTRIES:
            break
        if "pyvenv.cfg" in names and folder != root:
            folders.clear()
            continue
        folders[:] = sorted(name for name in folders if _may_hold_source(folder, name))
        found.extend(os.path.relpath(os.path.join(folder, name), root) for name in names if name.endswith(".py"))
    return found


def debugpy_logs(folder: str, tail: int) -> list[DebugpyLogsResultItem]:
    """The ends of the newest files that debugpy names as its logs. Links are not followed, so nothing else is read."""
    try:
        named = [each for each in os.scandir(folder) if each.name.startswith("debugpy.") and each.name.endswith(".log")]
        entries = [each for each in named if each.is_file(follow_symlinks=False)]
        entries.sort(key=lambda entry: entry.stat().st_mtime)
    except (OSError, ValueError):
        return []
    logs: list[DebugpyLogsResultItem] = []
    for entry in entries[-MAX_LOG_FILES:]:
        try:
            with open(os.open(entry.path, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK), "rb") as file:
                file.seek(max(0, entry.stat().st_size - MAX_LOG_BYTES))
                lines = file.read(MAX_LOG_BYTES).decode(errors="replace").splitlines()
        except OSError:
            continue
        logs.append({"path": entry.path, "text": "\n".join(lines[max(0, len(lines) - tail) :])})
    return logs


def _may_hold_source(parent: str, name: str) -> bool:
    return not (name.startswith(".") or name in SKIPPED_FOLDERS or os.path.join(parent, name) in SYSTEM_FOLDERS)


def content_of(path: str) -> bytes | None:
    """The path may lead into a zip archive, as the paths of a zipapp's modules do."""
    try:
        status = os.stat(path)
        if not stat.S_ISREG(status.st_mode) or status.st_size > MAX_FILE_BYTES:
            return None  # opening a FIFO or a device could block, or disturb it
        with open(path, "rb") as file:
            return file.read(status.st_size)
    except NotADirectoryError:
        return _from_archive(os.path.normpath(path))
    except (OSError, ValueError):
        return None


def _from_archive(path: str) -> bytes | None:
    try:
        importer = zipimport.zipimporter(os.path.dirname(path))
        entries = vars(zipimport)["_zip_directory_cache"][importer.archive]
        sizes = entries[path[len(importer.archive) + 1 :]][2:4]  # packed and unpacked
        return importer.get_data(path) if max(sizes) <= MAX_FILE_BYTES else None
    except Exception:  # zipimport and zlib have several, for an archive that is damaged
        return None


def _bytecode_in_place_of(path: str, source: bytes | None) -> bytes | None:
    """In a folder, Python takes the `.pyc` file only if the source is missing. In an archive, unless it is outdated."""
    compiled = content_of(path + "c") if path.endswith(".py") and not os.path.exists(path) else None
    if compiled is None or source is None:
        return compiled
    folder, name = os.path.split(os.path.normpath(path))
    try:
        return compiled if zipimport.zipimporter(folder).get_filename(name[:-3]).endswith(".pyc") else None
    except Exception:
        return None
