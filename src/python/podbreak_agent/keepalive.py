"""Stops the server from killing a worker for being paused."""

from __future__ import annotations

import _socket
import os
import sys
from functools import lru_cache

from .capi import INT, INT_BYTES, c_function
from .guard.ownership import pass_on
from .sockets import OwnSocket

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

READY, PAUSED, RUNNING = b"+", b"1", b"0"
MAX_HEARTBEAT_FILES = 32


class Keepalive:
    def __init__(self) -> None:
        self._relay: OwnSocket | None = None
        self._paused = False

    def greet(self, connection: OwnSocket) -> None:
        """Tells the relay that the agent is ready.

        The message carries a socket on which pauses are reported, and gunicorn's heartbeat files, which the relay may
        not be allowed to open itself.
        """
        ours, theirs = _socket.socketpair()
        self._relay = OwnSocket(ours, timeout=0)
        ours.close()
        descriptors = [theirs.fileno(), *_heartbeat_files()]
        rights = b"".join(each.to_bytes(INT_BYTES, sys.byteorder) for each in descriptors)
        try:
            connection.get().sendmsg([READY], [(_socket.SOL_SOCKET, _socket.SCM_RIGHTS, rights)], _socket.MSG_NOSIGNAL)
        finally:
            theirs.close()

    def report(self, paused: bool) -> None:
        """Tells the relay whether a thread is held. Call on every change and every tick."""
        if paused:
            _disarm_harakiri()
        if self._relay and (paused or self._paused):  # repeated, since two threads' reports can be reordered
            self._paused = paused
            try:
                self._relay.get().send(PAUSED if paused else RUNNING, _socket.MSG_NOSIGNAL)
            except OSError:  # the relay has gone, and the agent is about to notice
                pass_on()

    def close(self) -> None:
        if self._relay:
            self._relay.close()


def _heartbeat_files() -> list[int]:
    found = []
    for name in os.listdir("/proc/self/fd"):
        try:
            if "/wgunicorn-" in os.readlink(f"/proc/self/fd/{name}"):
                found.append(int(name))
        except OSError:
            pass  # closed since the listing
    return found[:MAX_HEARTBEAT_FILES]


def _disarm_harakiri() -> None:
    """Cancels uWSGI's time limit for this request. Only for uWSGI 2.0, since later versions change the signature."""
    version = getattr(sys.modules.get("uwsgi"), "version", None)
    if isinstance(version, bytes) and version.startswith(b"2.0.") and (set_harakiri := _set_harakiri()):
        set_harakiri(0)


@lru_cache(maxsize=1)
def _set_harakiri() -> Callable[[int], None] | None:
    try:
        return c_function("set_harakiri", None, INT)  # type: ignore[no-any-return]
    except AttributeError:  # a build may not export it
        pass_on()
        return None
