"""The relay's end of the exec stream. `src/link/frames.ts` describes the frames."""

from __future__ import annotations

import _thread
import os
import sys
import time
from _struct import Struct

from . import codec
from .channel import Channel
from .errors import to_remote_error

TYPE_CHECKING = False
if TYPE_CHECKING:
    from _socket import socket
    from collections.abc import Callable, Mapping
    from typing import Any, NoReturn

CALL, REPLY, DATA, END, ACK, CLOSE, PING, EXPECT = range(1, 9)
HEADER = Struct(">BII")  # kind, call or channel id, payload length
LEASE_S = 10

before_exit: list[Callable[[], None]] = []


class Link:
    def __init__(self) -> None:
        self._writing = _thread.allocate_lock()
        self._channels: dict[int, Channel] = {}
        self._joining = _thread.allocate_lock()
        self._early: dict[int, list[tuple[int, bytes]]] = {}  # what has come for each channel that is expected
        self._last_received_at = time.monotonic()

    def serve(self, methods: Mapping[str, object]) -> NoReturn:
        _thread.start_new_thread(self._watch_lease, ())
        read = sys.stdin.buffer.read
        while len(header := read(HEADER.size)) == HEADER.size:
            kind, number, length = HEADER.unpack(header)
            payload = read(length)
            self._last_received_at = time.monotonic()
            if kind == CALL:
                _thread.start_new_thread(self._answer, (methods, number, payload))
            elif kind == PING:
                _thread.start_new_thread(self.send, (PING, 0))
            elif kind == EXPECT:
                self._early[number] = []
            else:
                self._route(number, kind, payload)
        _exit()

    def send(self, kind: int, number: int, payload: bytes = b"") -> None:
        frame = memoryview(HEADER.pack(kind, number, len(payload)) + payload)
        with self._writing:
            try:
                while frame:
                    frame = frame[os.write(1, frame) :]
            except OSError:
                _exit()

    def open_channel(self, number: int, connection: socket) -> None:
        def closed() -> None:
            del self._channels[number]
            self.send(CLOSE, number)

        channel = Channel(
            connection,
            on_data=lambda data: self.send(DATA, number, data),
            on_end=lambda: self.send(END, number),
            on_written=lambda size: self.send(ACK, number, size.to_bytes(4, "big")),
            on_closed=closed,
        )
        with self._joining:
            self._channels[number] = channel
            for kind, payload in self._early.pop(number, ()):
                self._deliver(channel, kind, payload)
        channel.start()

    def close_channels(self) -> bool:
        """Whether the host had left any open."""
        left = [channel for channel in list(self._channels.values()) if not channel.is_aborted]
        for channel in left:
            channel.abort()
        return bool(left)

    def _route(self, number: int, kind: int, payload: bytes) -> None:
        with self._joining:
            if channel := self._channels.get(number):
                self._deliver(channel, kind, payload)
            elif (early := self._early.get(number)) is not None:
                if kind == CLOSE:  # the call that joins it may still succeed
                    early.clear()
                early.append((kind, payload))

    @staticmethod
    def _deliver(channel: Channel, kind: int, payload: bytes) -> None:
        if kind == DATA:
            channel.write(payload)
        elif kind == ACK:
            channel.acknowledge(int.from_bytes(payload, "big"))
        elif kind == END:
            channel.end()
        elif kind == CLOSE:
            channel.abort()

    def _answer(self, methods: Mapping[str, object], number: int, payload: bytes) -> None:
        call: Any = {}
        try:
            call = codec.decode(payload)
            method: Any = methods[call["method"]]  # its signature is checked in the table that lists it
            reply = codec.encode({"result": method(**call["params"])})
        except Exception as error:
            self._early.pop(call.get("params", {}).get("channel"), None)
            reply = codec.encode({"error": to_remote_error(error)})
        self.send(REPLY, number, reply)

    def _watch_lease(self) -> None:
        """Exits after `LEASE_S` of silence, since no runtime tells an exec'd process that its client has gone."""
        while (remaining := self._last_received_at + LEASE_S - time.monotonic()) > 0:
            time.sleep(remaining)
        _exit()


def _exit() -> NoReturn:
    """Exiting closes every agent's socket, and that switches the agent off."""
    try:
        for action in before_exit:
            action()
    finally:
        os._exit(0)
