"""The agent: two threads in a worker, which answer the host until its stream closes or goes silent.

It never prints, and no error of its own reaches the service. Imports in this package are relative, because it is
installed under a name that carries its content hash.
"""

from __future__ import annotations

import _socket

from .agent import Agent


def start(connection: _socket.socket) -> None:
    Agent(connection).start()
