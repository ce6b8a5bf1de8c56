"""What podbreak runs in a process through a debugpy that is already listening there."""

from __future__ import annotations

import os
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from podbreak_agent.protocol import Survey


def survey() -> Survey:
    # `__dict__`, because asking a lazy module for an attribute would import it.
    modules = [module for module in list(sys.modules.values()) if type(module) is type(sys)]
    files = [module.__dict__.get("__file__") for module in modules]
    return {
        "pid": os.getpid(),
        "cwd": os.getcwd(),
        "python": sys.version.split()[0],
        "import_path": [os.path.abspath(entry) for entry in sys.path if isinstance(entry, str)],
        "files": [
            os.path.abspath(file)
            for file in files
            if isinstance(file, str) and file.endswith(".py") and "/debugpy/" not in file and not is_standard(file)
        ],
    }


def is_standard(file: str) -> bool:
    """A copy of `podbreak_agent.library.is_standard`, which cannot be imported here. A test keeps the two equal."""
    is_installed = "site-packages/" in file or "dist-packages/" in file
    return file.startswith(os.path.dirname(os.__file__) + "/") and not is_installed


def forget_mappings() -> None:
    """Clears podbreak's path mappings, which pydevd would otherwise keep for a later client that sends none."""
    sys.modules["pydevd_file_utils"].setup_client_server_paths([])
