"""The agent: two threads in a worker, which answer the host until its stream closes or goes silent.

It never prints, and whatever it runs on the service's threads goes through `guard`. `importer.py` loads it without
adding to `sys.modules`. `typing` is slow to load and works only from `sys.modules`, so only the type checker imports
it. The same goes for `protocol.pyi`, which is generated from the host's tables and does not exist at run time.
"""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from _socket import socket


def start(connection: socket, at_startup: bool) -> None:
    """`at_startup` is true if the connection is to the relay's start-up socket."""
    from . import forks  # noqa: F401  # first, since the service may fork while the rest loads
    from .agent import Agent

    agent = Agent(connection)
    if at_startup:
        agent.startup_control().expect_release()  # before the agent's thread starts, which could make a second control
    agent.start()
    connection.close()  # the agent has its own copies
