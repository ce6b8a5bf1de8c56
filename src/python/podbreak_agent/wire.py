"""The agent's socket: one JSON object a line. Sending never blocks, so a service thread may do it."""

from __future__ import annotations

import _socket
import json
import time
from _queue import Empty, SimpleQueue
from contextlib import suppress
from typing import Any

from . import native
from .failure import record_fault

LEASE_S = 10
TICK_S = 0.1
FLUSH_S = 2


class Wire:
    def __init__(self, connection: _socket.socket) -> None:
        self._connection = connection
        self._writer = _socket.socket(fileno=_socket.dup(connection.fileno()))  # its own, longer time-out
        self._outbox: SimpleQueue[dict[str, object] | SimpleQueue[None] | None] = SimpleQueue()
        self._partial = b""
        self._heard = time.monotonic()

    def start(self) -> None:
        self._connection.settimeout(TICK_S)
        self._writer.settimeout(LEASE_S)
        native.start_thread(self._write)

    def send(self, **message: object) -> None:
        self._outbox.put(message)

    def receive(self) -> list[Any] | None:
        """What arrives within one tick, or None once the host has gone."""
        # Judged before reading: this thread may wait long for the GIL afterwards, with pings arriving meanwhile.
        is_overdue = time.monotonic() - self._heard > LEASE_S
        try:
            data = self._connection.recv(1 << 18)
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
        with suppress(Empty):
            written.get(timeout=FLUSH_S)

    def close(self) -> None:
        """Hangs up once all that was sent is written."""
        self._connection.close()
        self._outbox.put(None)

    def abandon(self) -> None:
        """Drops a forked child's copies of the socket."""
        self._connection.close()
        self._writer.close()

    def _write(self) -> None:
        try:
            while (message := self._outbox.get()) is not None:
                if isinstance(message, SimpleQueue):
                    message.put(None)
                else:
                    self._writer.sendall(json.dumps(message).encode() + b"\n", _socket.MSG_NOSIGNAL)
        except Exception:
            record_fault()
        try:
            self._writer.shutdown(_socket.SHUT_RDWR)
        except OSError:
            pass  # the relay hung up first
        self._writer.close()
