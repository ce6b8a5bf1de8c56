"""Exits on SIGUSR1, and has finalizers that run while the interpreter is being taken apart."""

import signal
import sys

from witness import run


class Resource:
    def __del__(self):
        try:
            {}["key"]  # mark: probe
        except:  # noqa: E722  # by now the built-in names may be gone
            return


resource = sys.resource = Resource()
other = Resource()
signal.signal(signal.SIGUSR1, lambda *_: sys.exit(7))
run(int)
