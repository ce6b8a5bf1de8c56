"""What podbreak runs in a process through a debugpy that is already listening there."""

from __future__ import annotations

import os
import sys


def survey() -> dict[str, object]:
    library = os.path.dirname(os.__file__)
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
            if isinstance(file, str)
            and file.endswith(".py")
            and "/debugpy/" not in file
            and ("-packages/" in file or not file.startswith(library))
        ],
    }


def forget_mappings() -> None:
    """pydevd would go on applying ours for a client that sends none."""
    sys.modules["pydevd_file_utils"].setup_client_server_paths([])
