"""Starts programs, and lets Python processes join a session before they run. `src/launch` is the other end."""

from __future__ import annotations

from . import door, program

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from ..link import Link


def methods(link: Link) -> dict[str, Callable[..., object]]:
    entrance = door.Door(link)
    return {
        "open_door": entrance.open,
        "next_caller": entrance.next_caller,
        "let_in": entrance.let_in,
        "turn_away": entrance.turn_away,
        "locate": program.locate,
        "launch": lambda channel, **what: link.open_channel(channel, program.start(entrance.hook, **what)),
    }
