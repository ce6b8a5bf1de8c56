"""Starts programs, and lets Python processes join a session before they run.

The other end is `src/workers/launch/` and `src/workers/startup-socket.ts`.
"""

from __future__ import annotations

from . import program
from .startup_socket import StartupSocket

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ..link import Link
    from ..protocol import LaunchMethods


def methods(link: Link) -> LaunchMethods:
    startup_socket = StartupSocket(link)

    def launch(
        channel: int, command: list[str], cwd: str, base_env: dict[str, str] | None, env: dict[str, str], stdin: str
    ) -> None:
        link.open_channel(channel, program.start(startup_socket.hook, command, cwd, base_env, env, stdin))

    return {
        "open_startup_socket": startup_socket.open,
        "next_caller": startup_socket.next_caller,
        "accept_caller": startup_socket.accept_caller,
        "reject_caller": startup_socket.reject_caller,
        "locate": program.locate,
        "launch": launch,
    }
