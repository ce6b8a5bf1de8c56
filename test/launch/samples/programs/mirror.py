"""Prints what a program can see of how it was started."""

import json
import os
import sys
import traceback

seen = {
    "argv": sys.argv,
    "path": sys.path,
    "main": sorted(globals()),
    "stack": [frame.name for frame in traceback.extract_stack()],
    "cwd": os.getcwd(),
    "stdin": sys.stdin.read(),
    "env": {name: os.environ.get(name) for name in ("PYTHONPATH", "COLOUR")},
    "customized": getattr(sys.modules.get("sitecustomize"), "__file__", None),
}
print(json.dumps(seen))
sys.exit(3)
