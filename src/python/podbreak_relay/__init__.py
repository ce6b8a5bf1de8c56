"""The relay: podbreak's one process in a container. It lives as long as its stdin does, and writes no file.

Slim images ship no bytecode for the standard library, so this package imports only `os` and C modules.
"""

from __future__ import annotations

from . import agents, files, launch, limits, network, processes, ptrace, sites
from .link import Link


def main(declared_limits: list[str]) -> None:
    limits.declared.update(declared_limits)
    link = Link()
    invitations = agents.Invitations(link)
    link.serve(
        {
            "processes": processes.snapshot,
            "fingerprint": processes.fingerprint,
            "sweep": processes.sweep,
            "unchecked_limits": limits.unchecked,
            "site_packages": sites.site_packages,
            "hash": files.hash_files,
            "read": files.read_file,
            "list": files.list_python_files,
            "debugpy_logs": files.debugpy_logs,
            "listeners": network.listeners,
            "dial": lambda port, channel: link.open_channel(channel, network.dial(port)),
            "check": ptrace.check,
            "inject": ptrace.inject,
            "invite": invitations.invite,
            "admit": invitations.admit,
            "withdraw": invitations.withdraw,
            **launch.methods(link),
        }
    )
