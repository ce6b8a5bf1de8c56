"""The agent: two threads in a worker, which answer the host until its stream closes or goes silent.

It never prints, and whatever it runs on the service's threads goes through `guard`. `importer.py` loads it, out of the
service's sight. `typing` is slow to load and works only from `sys.modules`, so only the type checker imports it.
"""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from _socket import socket


def start(connection: socket) -> None:
    from . import forks  # noqa: F401  # first, since the service may fork while the rest loads
    from .agent import Agent

    Agent(connection).start()
    connection.close()  # the agent has its own copies
