"""The agent's socket: one JSON object a line. Sending never blocks, so a service thread may do it."""

from __future__ import annotations

import _socket
import json
import time
from _queue import Empty, SimpleQueue

from . import native
from .failure import record_fault
from .sockets import OwnSocket

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, Union

    # A message; or a queue that is told when all before it is written; or None, to hang up.
    Item = Union[dict[str, object], SimpleQueue[None], None]

LEASE_S = 10
TICK_S = 0.1
FLUSH_S = 2
MAX_BACKLOG_BYTES = 1 << 20  # as much again may be with the writer
MESSAGE_BYTES = 350  # what a message takes in memory, besides its text
WRITE_BYTES = 1 << 16


class Wire:
    def __init__(self, connection: _socket.socket) -> None:
        self.socket = OwnSocket(connection, TICK_S)
        self._writer = OwnSocket(connection, LEASE_S)
        self._outbox: SimpleQueue[Item] = SimpleQueue()
        self._backlog = 0
        self._partial = b""
        self._heard = time.monotonic()

    def start(self) -> None:
        native.start_thread(self._write)

    def send(self, **message: object) -> None:
        """For answers, and for events whose number the host or a held thread bounds."""
        self._outbox.put(message)

    def has_room(self) -> bool:
        """Whether `send_text` may be called. If not, its caller drops the text and counts that."""
        return self._backlog < MAX_BACKLOG_BYTES

    def send_text(self, text: str, **message: object) -> None:
        """For events that the service can cause without end."""
        self._backlog += MESSAGE_BYTES + text.__sizeof__()
        self._outbox.put({**message, "text": text})

    def receive(self) -> list[Any] | None:
        """What arrives within one tick, or None once the host has gone."""
        # Judged before reading: this thread may wait long for the GIL afterwards, with pings arriving meanwhile.
        is_overdue = time.monotonic() - self._heard > LEASE_S
        try:
            data = self.socket.get().recv(1 << 16)
        except _socket.timeout:
            return None if is_overdue else []
        except OSError:
            return None
        if not data:
            return None
        self._heard = time.monotonic()
        *lines, self._partial = (self._partial + data).split(b"\n")
        return [json.loads(line) for line in lines if line]  # an empty line is a ping

    def flush(self) -> None:
        """Returns once all that was sent is written, or the host has gone."""
        written: SimpleQueue[None] = SimpleQueue()
        self._outbox.put(written)
        try:
            written.get(timeout=FLUSH_S)
        except Empty:
            return

    def close(self) -> None:
        """Hangs up once all that was sent is written."""
        self.socket.close()
        self._outbox.put(None)

    def abandon(self) -> None:
        """Drops this process's copies of the socket, and hangs up on nobody."""
        self.socket.close()
        self._writer.close()

    def _write(self) -> None:
        try:
            while self._write_all(self._take()):
                pass
        except OSError:
            pass  # the host has gone, or has read nothing for a whole lease
        except Exception:
            record_fault()
        try:
            self._writer.get().shutdown(_socket.SHUT_RDWR)
        except OSError:
            pass  # the relay hung up first
        self._writer.close()

    def _take(self) -> list[Item]:
        first = self._outbox.get()
        self._backlog = 0
        return [first, *(self._outbox.get() for _ in range(self._outbox.qsize()))]

    def _write_all(self, items: list[Item]) -> bool:
        """In few writes, since after each one this thread must wait for the GIL. False once it is to hang up."""
        data = bytearray()
        for item in items:
            if isinstance(item, dict):
                data += json.dumps(item).encode() + b"\n"
            if len(data) > WRITE_BYTES or item is items[-1] or not isinstance(item, dict):
                self._writer.get().sendall(data, _socket.MSG_NOSIGNAL)
                data.clear()
            if item is None:
                return False
            if isinstance(item, SimpleQueue):
                item.put(None)
        return True
