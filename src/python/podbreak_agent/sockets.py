"""The agent's sockets, kept apart from the service's descriptors."""

from __future__ import annotations

import _socket
import errno
import fcntl
import os

from .guard.ownership import pass_on

FIRST_DESCRIPTOR = 256


class OwnSocket:
    """A copy of a socket at a high descriptor, so that the service's files get the numbers that they otherwise would.

    A service may close every descriptor, as a daemon does, and later get the same number for a file of its own.
    """

    def __init__(self, original: _socket.socket, timeout: float) -> None:
        lowest = min(FIRST_DESCRIPTOR, os.sysconf("SC_OPEN_MAX") // 2)
        self._socket = _socket.socket(fileno=fcntl.fcntl(original.fileno(), fcntl.F_DUPFD_CLOEXEC, lowest))
        self._socket.settimeout(timeout)
        self._identity = self._identify()

    def is_ours(self) -> bool:
        return self._identify() == self._identity

    def get(self) -> _socket.socket:
        """For one call. Raises OSError if the service has closed it."""
        if not self.is_ours():
            raise OSError(errno.EBADF, "The service has closed the agent's socket")
        return self._socket

    def close(self) -> None:
        if self.is_ours():
            self._socket.close()
        else:
            self._socket.detach()

    def _identify(self) -> tuple[int, int] | None:
        try:
            status = os.fstat(self._socket.fileno())
        except OSError:
            pass_on()
            return None
        return status.st_dev, status.st_ino
