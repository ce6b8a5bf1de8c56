"""Where an interpreter finds installed packages, worked out without running it."""

from __future__ import annotations

import os

from . import procfs

TYPE_CHECKING = False
if TYPE_CHECKING:
    from .protocol import SitePackagesResult


def site_packages(prefixes: list[str], version: str) -> SitePackagesResult:
    """The package folders under `prefixes` for a version such as 3.12, each followed by what its .pth files add."""
    folders: list[str] = []
    debugpy_version = None
    for prefix in prefixes:
        for library in (
            f"lib/python{version}/site-packages",
            f"lib/python{version}/dist-packages",
            "lib/python3/dist-packages",
        ):
            folder = os.path.join(prefix, library)
            names = sorted(procfs.names(folder))
            if not names or folder in folders:
                continue
            folders.append(folder)
            for name in names:
                if name.endswith(".pth"):
                    folders.extend(_added_by(folder, name))
                elif name.startswith("debugpy-") and name.endswith(".dist-info"):
                    debugpy_version = debugpy_version or name.removeprefix("debugpy-").removesuffix(".dist-info")
    return {"folders": folders, "debugpy_version": debugpy_version}


def _added_by(folder: str, name: str) -> list[str]:
    lines = procfs.read(os.path.join(folder, name)).splitlines()
    paths = (os.path.normpath(os.path.join(folder, line)) for line in lines if line and not line.startswith("#"))
    return [path for path in paths if os.path.isdir(path)]
