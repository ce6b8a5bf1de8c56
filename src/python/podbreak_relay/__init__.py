"""The relay: podbreak's one process in a container. It lives as long as its stdin does, and writes no file.

Slim images ship no bytecode for the standard library, so this package imports only `os` and C modules.
"""

from __future__ import annotations

from . import agents, child_share, files, launch, limits, network, processes, ptrace, sites
from .link import Link

TYPE_CHECKING = False
if TYPE_CHECKING:
    from .protocol import (
        FileMethods,
        InjectionMethods,
        NetworkMethods,
        Outline,
        ProcessMethods,
        RunSpyResult,
        SpyMethods,
    )


def main(declared_limits: list[str]) -> None:
    limits.declared.update(declared_limits)
    link = Link()
    link.serve(
        {
            **_process_methods(),
            **_file_methods(),
            **_network_methods(link),
            **_injection_methods(link),
            **_spy_methods(),
            **launch.methods(link),
        }
    )


def _process_methods() -> ProcessMethods:
    return {
        "processes": processes.process_table,
        "fingerprint": processes.fingerprint,
        "patched": processes.patched,
        "sweep": processes.sweep,
        "unchecked_limits": limits.unchecked,
    }


def _file_methods() -> FileMethods:
    def outlines(paths: list[str]) -> list[Outline | None]:
        from . import bytecode  # few services need it

        return [bytecode.outline(path) for path in paths]

    return {
        "site_packages": sites.site_packages,
        "hash": files.hash_files,
        "outlines": outlines,
        "read": files.read_file,
        "list": files.list_python_files,
        "debugpy_logs": files.debugpy_logs,
    }


def _network_methods(link: Link) -> NetworkMethods:
    def dial(port: int, channel: int) -> None:
        link.open_channel(channel, network.dial(port))

    return {"listeners": network.listeners, "dial": dial}


def _injection_methods(link: Link) -> InjectionMethods:
    invitations = agents.Invitations(link)
    return {
        "check": ptrace.check,
        "check_child": child_share.require,
        "inject": ptrace.inject,
        "supply_agent": agents.supply,
        "enter": invitations.enter,
        "invite": invitations.invite,
        "admit": invitations.admit,
        "withdraw": invitations.withdraw,
    }


def _spy_methods() -> SpyMethods:
    """Few commands need the module, so each call imports it."""

    def check(pid: int, is_native: bool) -> str:
        from . import spy

        return spy.check(pid, is_native)

    def load(offset: int, piece: str) -> None:
        from . import spy

        spy.load(offset, piece)

    def run(pid: int, arguments: list[str], is_native: bool, timeout: int) -> RunSpyResult:
        from . import spy

        return spy.run(pid, arguments, is_native, timeout)

    return {"check_spy": check, "load_spy": load, "run_spy": run}
