"""Carries one socket over the link. Flow control keeps a slow reader from stalling the other channels."""

from __future__ import annotations

import _socket
import _thread
from _queue import SimpleQueue

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

WINDOW = 512 * 1024  # bytes that may be sent and not yet acknowledged
CHUNK = 64 * 1024


class Channel:
    def __init__(
        self,
        connection: _socket.socket,
        on_data: Callable[[bytes], None],
        on_end: Callable[[], None],
        on_written: Callable[[int], None],
        on_closed: Callable[[], None],
    ) -> None:
        self._connection = connection
        self._on_data, self._on_end, self._on_written, self._on_closed = on_data, on_end, on_written, on_closed
        self._outgoing: SimpleQueue[bytes] = SimpleQueue()  # an empty item is the end
        self._credit: SimpleQueue[int] = SimpleQueue()
        self._written_out: SimpleQueue[None] = SimpleQueue()
        self.is_aborted = False

    def start(self) -> None:
        self._connection.settimeout(None)
        _thread.start_new_thread(self._read, ())
        _thread.start_new_thread(self._write, ())

    def write(self, data: bytes) -> None:
        self._outgoing.put(data)

    def acknowledge(self, size: int) -> None:
        self._credit.put(size)

    def end(self) -> None:
        self._outgoing.put(b"")

    def abort(self) -> None:
        self.is_aborted = True
        self._shut_down(_socket.SHUT_RDWR)
        self.end()
        self.acknowledge(WINDOW)

    def _read(self) -> None:
        credit = WINDOW
        try:
            while not self.is_aborted and (data := self._connection.recv(CHUNK)):
                self._on_data(data)
                credit -= len(data)
                while credit <= 0 or not self._credit.empty():
                    credit += self._credit.get()
            self._on_end()
        except OSError:
            self.abort()
        self._written_out.get()
        self._connection.close()
        self._on_closed()

    def _write(self) -> None:
        while data := self._outgoing.get():
            try:
                self._connection.sendall(data)
            except OSError:
                pass  # the peer stopped reading; what it has sent must still reach the host
            self._on_written(len(data))
        self._shut_down(_socket.SHUT_WR)
        self._written_out.put(None)

    def _shut_down(self, how: int) -> None:
        try:
            self._connection.shutdown(how)
        except OSError:
            pass  # already disconnected
