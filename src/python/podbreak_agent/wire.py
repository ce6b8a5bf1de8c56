"""The agent's socket: one JSON object a line. A service thread may send, since that never blocks for long."""

from __future__ import annotations

import _socket
import json
import time
from _queue import Empty, SimpleQueue

from . import native
from .errors import record_fault
from .guard.ownership import pass_on
from .sockets import OwnSocket

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any, TypedDict, Union

    from .protocol import AgentEvent, LoggedEvent, RemoteError

    class Call(TypedDict):
        id: int
        method: str
        params: Any  # the method's keyword arguments, typed by its table

    class Reply(TypedDict, total=False):
        id: int
        result: object
        error: RemoteError

    # A message, or what makes one; or a queue that is told when all before it is written; or None, to hang up.
    Outgoing = Union[AgentEvent, Reply, Callable[[], AgentEvent], SimpleQueue[None], None]

LEASE_S = 10
TICK_S = 0.1
FLUSH_S = 2
MAX_BACKLOG_BYTES = 1 << 20  # the writer thread may hold as much again
MESSAGE_BYTES = 350  # what a message takes in memory, besides its text
WRITE_BYTES = 1 << 16
# If the process may exit suddenly, senders wait for the writer: at most this long each, and this share of all time.
PATIENCE_S, PATIENT_SHARE = 0.2, 0.05


class Wire:
    def __init__(self, connection: _socket.socket) -> None:
        self.socket = OwnSocket(connection, TICK_S)
        self._writer = OwnSocket(connection, LEASE_S)
        self._outbox: SimpleQueue[Outgoing] = SimpleQueue()
        self._backlog = 0
        self._partial = b""
        self._last_received_at = time.monotonic()
        self.may_exit_suddenly = False
        self._saving_since = 0.0  # time to wait has been saved up since then; each wait moves it forward

    def start(self) -> None:
        native.start_thread(self._write)

    def expect_sudden_exit(self) -> None:
        """A child may end right after its job, with no clean-up. So from now on a sender waits until it is written."""
        self.may_exit_suddenly = True

    def patience(self) -> float:
        """How many seconds a sender may wait for the writer now."""
        if not self.may_exit_suddenly:
            return 0
        return max(min((time.monotonic() - self._saving_since) * PATIENT_SHARE, PATIENCE_S), 0)

    def reply(self, reply: Reply) -> None:
        self._outbox.put(reply)

    def send(self, event: AgentEvent) -> None:
        """Queues an event without limit, so use it only where the host or a held thread bounds the number of events."""
        self._outbox.put(event)
        if (patience := self.patience()) and native.get_ident() not in native.own_threads:
            began_at = time.monotonic()
            self.flush(patience)
            now = time.monotonic()
            self._saving_since = now - (patience - (now - began_at)) / PATIENT_SHARE

    def send_made(self, make: Callable[[], AgentEvent]) -> None:
        """Sends an event that is slow to make. The writer thread makes it, unless the process may exit suddenly."""
        if self.may_exit_suddenly:
            self.send(make())
        else:
            self._outbox.put(make)

    def has_room(self) -> bool:
        """Whether `send_log` may be called. If not, its caller drops the line and counts that."""
        return self._backlog < MAX_BACKLOG_BYTES

    def send_log(self, event: LoggedEvent) -> None:
        """Queues a logpoint's line and counts its size, since the service can cause any number of them."""
        self._backlog += MESSAGE_BYTES + event["text"].__sizeof__()
        self.send(event)

    def receive(self) -> list[Call] | None:
        """What arrives within one tick, or None once the host has gone."""
        # The lease is checked before reading, since afterwards this thread may wait long for the GIL while pings
        # arrive.
        is_overdue = time.monotonic() - self._last_received_at > LEASE_S
        try:
            data = self.socket.get().recv(1 << 16)
        except _socket.timeout:
            return None if is_overdue else []
        except OSError:
            return None
        if not data:
            return None
        self._last_received_at = time.monotonic()
        *lines, self._partial = (self._partial + data).split(b"\n")
        return [json.loads(line) for line in lines if line]  # an empty line is a ping

    def flush(self, seconds: float = FLUSH_S) -> None:
        """Returns once all that was sent is written, or the host has gone."""
        written: SimpleQueue[None] = SimpleQueue()
        self._outbox.put(written)
        try:
            written.get(timeout=seconds)
        except Empty:
            pass_on()

    def close(self) -> None:
        """Hangs up once all that was sent is written."""
        self.socket.close()
        self._outbox.put(None)

    def abandon(self) -> None:
        """Closes this process's copies of the socket, without shutting down a connection that the parent still uses."""
        self.may_exit_suddenly = False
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

    def _take(self) -> list[Outgoing]:
        first = self._outbox.get()
        self._backlog = 0
        items = [first, *(self._outbox.get() for _ in range(self._outbox.qsize()))]
        return [item() if callable(item) else item for item in items]

    def _write_all(self, items: list[Outgoing]) -> bool:
        """Writes the items in batches, since each write costs a wait for the GIL. False when it is time to hang up."""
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
