"""scenario.py MODULE.FUNCTION [ARGUMENT...]: runs one scenario and prints what it saw as JSON."""

import importlib
import json
import os
import sys

sys.path.insert(0, os.path.dirname(os.path.abspath(__file__)))
module, _, function = sys.argv[1].partition(".")
print(json.dumps(getattr(importlib.import_module(module), function)(*sys.argv[2:])))
