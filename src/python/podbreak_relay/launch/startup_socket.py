"""The socket to which starting Python processes connect, to join the session before they run.

A process finds it through the start-up hook: a `sitecustomize` module in a zip file that exists only in the relay's
memory, and is named on the process's PYTHONPATH. The socket is abstract, and accepts only callers that have read the
token from the hook.
"""

from __future__ import annotations

import _socket
import _thread
import os
import time
from _queue import Empty, SimpleQueue
from _struct import pack

from .. import agents, child_share, heartbeat, memory, procfs, threads
from ..errors import RelayError
from ..link import before_exit
from .memory_files import file_with, path_of

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ..link import Link
    from ..protocol import Caller, StartupHook

HANDSHAKE_S = 10
LINGER_S, SWITCHING_OFF_S = 1, 0.25
REMEMBERED_CALLERS = 1000


class StartupSocket:
    def __init__(self, link: Link) -> None:
        self._link = link
        self._arrivals: SimpleQueue[tuple[int, _socket.socket]] = SimpleQueue()
        self._waiting: dict[int, tuple[int, _socket.socket]] = {}
        self._callers: dict[int, None] = {}  # the latest pids
        self._awaits_program = self._is_closing = False
        self.hook = -1

    def open(self, startup: str, payload: str, digest: str, python: str | None, wait: float | None) -> StartupHook:
        """Takes the texts of `startup.py` and `payload.py`. Returns what an agent needs to send its children here."""
        listener, address, token = agents.listen(backlog=128)
        self._awaits_program = wait is None
        self.hook = file_with(b"")  # written below, since the content includes the file's own path
        with_call = f"{payload}\ncall_back({address!r}, {token!r}, {os.geteuid()}, at_startup=True)\n"
        source = f"{startup}\njoin({with_call!r}, {digest!r}, {path_of(self.hook)!r}, {python!r}, {wait})\n"
        module = f"if str is not bytes: exec(compile({source!r}, '<podbreak>/startup.py', 'exec'), {{}})"  # Python 3
        os.write(self.hook, _zip(b"sitecustomize.py", module.encode()))
        _thread.start_new_thread(self._listen, (listener, token))
        before_exit.append(self._linger)
        return {"payload": with_call, "path": path_of(self.hook)}

    def next_caller(self, timeout: float) -> Caller | None:
        """The caller waits until its ticket is given to `accept_caller` or `reject_caller`."""
        try:
            pid, connection = self._arrivals.get(timeout=timeout)
        except Empty:
            return None
        self._waiting[connection.fileno()] = pid, connection
        return {"ticket": connection.fileno(), "pid": pid}

    def accept_caller(self, ticket: int, channel: int, others: int | None) -> None:
        pid, connection = self._waiting.pop(ticket)
        is_program, self._awaits_program = self._awaits_program, False
        try:
            if others is not None:
                child_share.require(pid, others)
            if not is_program:  # a launched program was checked before it started, and would run unwatched if refused
                threads.require_headroom(pid, reserve=True)
                memory.require_headroom(pid, reserve=True)
            heartbeat.start(pid, agents.hand_over(connection))
            self._link.open_channel(channel, connection)
        except BaseException as error:
            connection.close()
            if isinstance(error, BrokenPipeError):
                raise RelayError("TARGET_NOT_RUNNING", f"Process {pid} has stopped waiting.", "Try again.") from error
            if isinstance(error, OSError):
                raise agents.not_started(pid, error) from error
            raise
        finally:
            threads.release_reservation(pid)

    def reject_caller(self, ticket: int) -> None:
        self._waiting.pop(ticket)[1].close()

    def _listen(self, listener: _socket.socket, token: bytes) -> None:
        while True:
            _thread.start_new_thread(self._check, (agents.accept(listener), token))

    def _check(self, connection: _socket.socket, token: bytes) -> None:
        try:
            connection.settimeout(HANDSHAKE_S)
            pid = agents.pid_of_peer(connection)
            self._callers[pid] = None
            for old in list(self._callers)[:-REMEMBERED_CALLERS]:
                self._callers.pop(old, None)
            if connection.recv(len(token)) == token and procfs.owner(pid) and not self._is_closing:
                self._arrivals.put((pid, connection))
                return
        except OSError:
            pass  # it has exited
        connection.close()

    def _linger(self) -> None:
        """Keeps the hook for a Python that is starting with it. If it vanished midway, that would print an error."""
        self._is_closing, deadline = True, time.monotonic() + LINGER_S
        if self._link.close_channels():
            time.sleep(SWITCHING_OFF_S)  # until then an agent may give the hook to a further child
        while any(map(self._is_starting, procfs.names("/proc"))) and time.monotonic() < deadline:
            time.sleep(0.01)

    def _is_starting(self, name: str) -> bool:
        if not name.isdigit() or int(name) in self._callers or "python" not in procfs.link(f"/proc/{name}/exe"):
            return False
        return path_of(self.hook) in procfs.read(f"/proc/{name}/environ")


def _zip(name: bytes, content: bytes) -> bytes:
    """One stored file. `zipfile` is slow to import, and `zipimport` reads no date or checksum of a source file."""
    fields = pack("<5H3I2H", 20, 0, 0, 0, 0x21, 0, len(content), len(content), len(name), 0)
    entry = b"PK\3\4" + fields + name + content
    index = b"PK\1\2" + pack("<H", 20) + fields + pack("<3H2I", 0, 0, 0, 0, 0) + name
    return entry + index + b"PK\5\6" + pack("<4H2IH", 0, 0, 1, 1, len(index), len(entry), 0)
