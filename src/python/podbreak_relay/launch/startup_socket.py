"""The socket to which starting Python processes connect, to join the session before they run.

A process finds it through the start-up hook: a `sitecustomize` module in a zip file that exists only in the relay's
memory, and is named on the process's PYTHONPATH. The socket is abstract, and accepts only callers that have read the
token from the hook.
"""

from __future__ import annotations

import _socket
import _thread
import os
from _queue import Empty, SimpleQueue
from _struct import pack

from .. import agents, heartbeat, memory, procfs
from ..errors import RelayError
from .memory_files import file_with, path_of

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ..link import Link
    from ..protocol import Caller, StartupHook

HANDSHAKE_S = 10


class StartupSocket:
    def __init__(self, link: Link) -> None:
        self._link = link
        self._arrivals: SimpleQueue[tuple[int, _socket.socket]] = SimpleQueue()
        self._waiting: dict[int, tuple[int, _socket.socket]] = {}
        self._agent = b"", b""
        self._awaits_program = False
        self.hook = -1

    def open(self, startup: str, payload: str, digest: str, bundle: str, launched: bool) -> StartupHook:
        """Takes the texts of `startup.py` and `payload.py`. Returns what an agent needs to send its children here."""
        address, token = b"\0podbreak-" + os.urandom(12).hex().encode(), os.urandom(16)
        listener = _socket.socket(_socket.AF_UNIX, _socket.SOCK_STREAM)
        listener.bind(address)
        listener.listen(128)
        self._agent, self._awaits_program = (digest.encode(), bundle.encode()), launched
        self.hook = file_with(b"")  # written below, since the content includes the file's own path
        with_call = f"{payload}\ncall_back({address!r}, {token!r}, {os.geteuid()}, at_startup=True)\n"
        source = f"{startup}\njoin({with_call!r}, {digest!r}, {path_of(self.hook)!r}, {launched})\n"
        module = f"exec(compile({source!r}, '<podbreak>/startup.py', 'exec'), {{}})"
        os.write(self.hook, _zip(b"sitecustomize.py", module.encode()))
        _thread.start_new_thread(self._listen, (listener, token))
        return {"payload": with_call, "path": path_of(self.hook)}

    def next_caller(self, timeout: float) -> Caller | None:
        """The caller waits until its ticket is given to `accept_caller` or `reject_caller`."""
        try:
            pid, connection = self._arrivals.get(timeout=timeout)
        except Empty:
            return None
        self._waiting[connection.fileno()] = pid, connection
        return {"ticket": connection.fileno(), "pid": pid}

    def accept_caller(self, ticket: int, channel: int) -> None:
        pid, connection = self._waiting.pop(ticket)
        is_program, self._awaits_program = self._awaits_program, False
        try:
            if not is_program:  # a launched program was checked before it started, and would run unwatched if refused
                memory.require_headroom(pid, reserve=True)
            heartbeat.start(agents.hand_over(connection, *self._agent))
        except BaseException as error:
            connection.close()
            if isinstance(error, OSError):
                raise RelayError("INJECTION_FAILED", f"The agent did not start: {error}", "Try again.") from error
            raise
        self._link.open_channel(channel, connection)

    def reject_caller(self, ticket: int) -> None:
        self._waiting.pop(ticket)[1].close()

    def _listen(self, listener: _socket.socket, token: bytes) -> None:
        while True:
            connection = _socket.socket(fileno=listener._accept()[0])  # type: ignore[attr-defined]
            _thread.start_new_thread(self._check, (connection, token))

    def _check(self, connection: _socket.socket, token: bytes) -> None:
        try:
            connection.settimeout(HANDSHAKE_S)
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
