"""Where starting Python processes call in.

A process learns of the door from a `sitecustomize` module in a zip file that exists only in the relay's memory, and is
named on its PYTHONPATH. The socket is abstract, and takes only callers who have read the token from there.
"""

from __future__ import annotations

import _socket
import _thread
import os
from _queue import Empty, SimpleQueue
from _struct import pack

from .. import agents, heartbeat, memory, procfs
from ..failure import Failure
from .nameless import file_with, path_of

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ..link import Link

PATIENCE_S = 10


class Door:
    def __init__(self, link: Link) -> None:
        self._link = link
        self._arrivals: SimpleQueue[tuple[int, _socket.socket]] = SimpleQueue()
        self._waiting: dict[int, tuple[int, _socket.socket]] = {}
        self._agent = b"", b""
        self._awaits_program = False
        self.hook = -1

    def open(self, startup: str, payload: str, digest: str, bundle: str, launched: bool) -> dict[str, str]:
        """Takes the texts of `startup.py` and `payload.py`. Returns what an agent needs to send its children here."""
        address, token = b"\0podbreak-" + os.urandom(12).hex().encode(), os.urandom(16)
        listener = _socket.socket(_socket.AF_UNIX, _socket.SOCK_STREAM)
        listener.bind(address)
        listener.listen(128)
        self._agent, self._awaits_program = (digest.encode(), bundle.encode()), launched
        self.hook = file_with(b"")  # its content has its own path in it
        summons = f"{payload}\ncall_back({address!r}, {token!r}, {os.geteuid()})\n"
        source = f"{startup}\njoin({summons!r}, {digest!r}, {path_of(self.hook)!r}, {launched})\n"
        module = f"exec(compile({source!r}, '<podbreak>/startup.py', 'exec'), {{}})"
        os.write(self.hook, _zip(b"sitecustomize.py", module.encode()))
        _thread.start_new_thread(self._listen, (listener, token))
        return {"summons": summons, "hook": path_of(self.hook)}

    def next_caller(self, timeout: float) -> dict[str, int] | None:
        """The caller waits until its ticket is given to `let_in` or `turn_away`."""
        try:
            pid, connection = self._arrivals.get(timeout=timeout)
        except Empty:
            return None
        self._waiting[connection.fileno()] = pid, connection
        return {"ticket": connection.fileno(), "pid": pid}

    def let_in(self, ticket: int, channel: int) -> None:
        pid, connection = self._waiting.pop(ticket)
        is_program, self._awaits_program = self._awaits_program, False
        try:
            if not is_program:  # its room was checked before it started, and to turn it away would let it run
                memory.require_room(pid, reserve=True)
            heartbeat.keep(agents.hand_over(connection, *self._agent))
        except BaseException as error:
            connection.close()
            if isinstance(error, OSError):
                raise Failure("INJECTION_FAILED", f"The agent did not start: {error}", "Try again.") from error
            raise
        self._link.open_channel(channel, connection)

    def turn_away(self, ticket: int) -> None:
        self._waiting.pop(ticket)[1].close()

    def _listen(self, listener: _socket.socket, token: bytes) -> None:
        while True:
            connection = _socket.socket(fileno=listener._accept()[0])  # type: ignore[attr-defined]
            _thread.start_new_thread(self._check, (connection, token))

    def _check(self, connection: _socket.socket, token: bytes) -> None:
        try:
            connection.settimeout(PATIENCE_S)
            credentials = connection.getsockopt(_socket.SOL_SOCKET, _socket.SO_PEERCRED, agents.CREDENTIALS.size)
            pid = agents.CREDENTIALS.unpack(credentials)[0]
            if connection.recv(len(token)) == token and procfs.owner(pid):
                self._arrivals.put((pid, connection))
                return
        except OSError:
            pass  # it has exited
        connection.close()


def _zip(name: bytes, content: bytes) -> bytes:
    """One stored file. `zipfile` is slow to import, and `zipimport` reads no date or checksum of a source file."""
    fields = pack("<5H3I2H", 20, 0, 0, 0, 0x21, 0, len(content), len(content), len(name), 0)
    entry = b"PK\3\4" + fields + name + content
    index = b"PK\1\2" + pack("<H", 20) + fields + pack("<3H2I", 0, 0, 0, 0, 0) + name
    return entry + index + b"PK\5\6" + pack("<4H2IH", 0, 0, 1, 1, len(index), len(entry), 0)
