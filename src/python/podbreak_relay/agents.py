"""Lets one injected worker call back, hands it the agent, and joins it to a channel.

The socket is abstract, so nothing is written to disk. It takes one connection: from the invited pid, with the token.
"""

from __future__ import annotations

import _socket
import _thread
import os
import time
from _struct import Struct, iter_unpack

from . import heartbeat, procfs, ptrace, threads
from .errors import RelayError, exited

TYPE_CHECKING = False
if TYPE_CHECKING:
    from .link import Link

CREDENTIALS = Struct("iII")  # pid, uid, gid
READY = b"+"
MAX_DESCRIPTORS = 64
SUPPLY_S = 30

_agent = bytearray()  # as `payload.py` reads it
_unsupplied = _thread.allocate_lock()  # held until the agent has come, which a worker may call back before
_unsupplied.acquire()


def supply(digest: str, bundle: str) -> None:
    data = bundle.encode()
    is_first = not _agent
    _agent[:] = digest.encode() + len(data).to_bytes(4, "big") + data
    if is_first:
        _unsupplied.release()


def listen(backlog: int) -> tuple[_socket.socket, bytes, bytes]:
    """A new abstract socket, its address, and the token that a caller must send."""
    address = b"\0podbreak-" + os.urandom(12).hex().encode()
    listener = _socket.socket(_socket.AF_UNIX, _socket.SOCK_STREAM)
    listener.bind(address)
    listener.listen(backlog)
    return listener, address, os.urandom(16)


def accept(listener: _socket.socket) -> _socket.socket:
    return _socket.socket(fileno=listener._accept()[0])  # type: ignore[attr-defined]


def pid_of_peer(connection: _socket.socket) -> int:
    return int(CREDENTIALS.unpack(connection.getsockopt(_socket.SOL_SOCKET, _socket.SO_PEERCRED, CREDENTIALS.size))[0])


class Invitations:
    def __init__(self, link: Link) -> None:
        self._link = link
        self._open: dict[int, tuple[_socket.socket, bytes]] = {}

    def invite(self, channel: int) -> str:
        """Opens a socket for one worker. Returns the call to append to `payload.py`, with the address and the token."""
        listener, address, token = listen(backlog=8)
        self._open[channel] = listener, token
        return f"call_back({address!r}, {token!r}, {os.geteuid()})"

    def enter(self, channel: int, pid: int, payload: str, borrow_timeout: float, timeout: float) -> None:
        call = self.invite(channel)
        try:
            ptrace.inject(pid, f"{payload}\n{call}\n", borrow_timeout)
        except BaseException:
            self.withdraw(channel)
            raise
        self.admit(channel, pid, timeout)

    def withdraw(self, channel: int) -> None:
        self._open.pop(channel)[0].close()

    def admit(self, channel: int, pid: int, timeout: float) -> None:
        try:
            connection = _await_caller(*self._open[channel], pid, time.monotonic() + timeout)
        finally:
            self.withdraw(channel)
        try:
            descriptors = hand_over(connection)
        except (OSError, RelayError) as error:
            connection.close()
            raise not_started(pid, error) from error
        heartbeat.start(pid, descriptors)
        self._link.open_channel(channel, connection)
        threads.release_reservation(pid)


def not_started(pid: int, cause: Exception) -> RelayError:
    if procfs.is_ending(pid):
        return exited(pid)
    return RelayError("INJECTION_FAILED", f"The agent did not start in process {pid}: {cause}", "Try again.")


def _await_caller(listener: _socket.socket, token: bytes, pid: int, deadline: float) -> _socket.socket:
    listener.settimeout(0.25)
    while time.monotonic() < deadline:
        try:
            connection = accept(listener)
        except OSError:
            if procfs.is_ending(pid):
                raise exited(pid) from None
            continue
        connection.settimeout(10)
        if _is_invited(connection, token, pid):
            return connection
        connection.close()
    raise RelayError(
        "INJECTION_FAILED",
        f"Process {pid} ran no Python in time: native code is holding the GIL. Nothing in it was changed.",
        "Try again once that call returns. podbreak's stacks shows where it is. "
        "A process at its limit of threads or address space is silent in the same way.",
        "gil",
    )


def _is_invited(connection: _socket.socket, token: bytes, pid: int) -> bool:
    try:
        return pid_of_peer(connection) == pid and connection.recv(len(token)) == token
    except OSError:
        return False


def hand_over(connection: _socket.socket) -> list[int]:
    """Sends the agent, and returns the descriptors that come with its greeting."""
    if not _unsupplied.acquire(timeout=SUPPLY_S):
        raise OSError("its code has not arrived")
    _unsupplied.release()
    connection.sendall(_agent)
    greeting, ancillary, _, _ = connection.recvmsg(1, _socket.CMSG_SPACE(4 * MAX_DESCRIPTORS))
    if greeting != READY:
        raise OSError(connection.recv(2000).decode(errors="replace") or "it hung up")
    return [number for _, _, data in ancillary for (number,) in iter_unpack("i", data)]
