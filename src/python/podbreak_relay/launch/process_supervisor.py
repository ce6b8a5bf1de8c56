"""The parent of a launched program.

It is a process of its own, so that it can end the program and all of its descendants even if the relay is killed.
It sends one `SupervisorMessage` a line. It answers each byte from the host with `caught_up`, once it has sent all that
the program had written by then.
"""

from __future__ import annotations

import _signal  # type: ignore[import-not-found]
import _socket
import _thread
import os
import select
import time

from .. import codec, procfs
from .memory_files import file_with

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ..protocol import OutputStream, SupervisorMessage

PR_SET_CHILD_SUBREAPER = 36
CHUNK = 1 << 16
NOT_RUNNABLE = 127  # as a shell reports it
KILL_TIMEOUT_S = 5


class ProcessSupervisor:
    def __init__(self, host: _socket.socket, inherited: dict[int, int]) -> None:
        """`inherited` has the descriptors that the program gets, each with its number there."""
        # A copy of an agent's socket or of the relay's streams in here would keep them open.
        for number in map(int, procfs.names("/proc/self/fd")):
            if number in (0, 1, 2):
                os.dup2(os.open(os.devnull, os.O_RDWR), number)
            elif number != host.fileno() and number not in inherited:
                os.closerange(number, number + 1)
        os.setsid()
        self._host, self._inherited = host, inherited
        self._exit_code = 0

    def run(self, command: list[str], cwd: str, env: dict[str, str], stdin: str) -> None:
        _adopt_orphans()
        (stdout, to_stdout), (stderr, to_stderr), (exited, on_exit) = os.pipe(), os.pipe(), os.pipe()
        text = file_with(stdin.encode(errors="replace"))
        pid = os.fork()
        if pid == 0:
            _exec_program(command, cwd, env, {text: 0, to_stdout: 1, to_stderr: 2, **self._inherited})
        try:
            os.close(to_stdout)
            os.close(to_stderr)
            _thread.start_new_thread(self._reap, (pid, on_exit))
            self._report({stdout: "stdout", stderr: "stderr"}, exited)
        finally:
            _kill_descendants()

    def _report(self, streams: dict[int, OutputStream], exited: int) -> None:
        """Returns when the host hangs up."""
        watch = select.poll()
        for number in (*streams, exited, self._host.fileno()):
            watch.register(number, select.POLLIN)
        while True:
            ready = [number for number, _ in watch.poll()]
            if self._host.fileno() in ready and not self._host.recv(1):
                return
            for number in streams.keys() & ready:
                if data := os.read(number, CHUNK):  # a whole pipe's capacity, so no output follows the exit event
                    self._send({"event": "output", "stream": streams[number], "text": data.decode("latin-1")})
                else:
                    watch.unregister(number)
            if exited in ready:
                watch.unregister(exited)
                self._send({"event": "exited", "exit_code": self._exit_code})
            if self._host.fileno() in ready:
                self._send({"event": "caught_up"})

    def _reap(self, program: int, on_exit: int) -> None:
        try:
            while True:
                pid, status = os.wait()
                if pid == program:
                    code = os.waitstatus_to_exitcode(status)
                    self._exit_code = code if code >= 0 else 128 - code
                    os.close(on_exit)
        except ChildProcessError:
            pass

    def _send(self, message: SupervisorMessage) -> None:
        self._host.sendall(codec.encode(message) + b"\n")


def _adopt_orphans() -> None:
    try:
        import ctypes

        ctypes.CDLL(None).prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
    except (ImportError, OSError):
        pass  # then a daemon that the program starts can outlive it


def _exec_program(command: list[str], cwd: str, env: dict[str, str], descriptors: dict[int, int]) -> None:
    try:
        os.setpgid(0, 0)  # a signal to the program's process group must not reach the supervisor
        for ours, theirs in descriptors.items():
            os.dup2(ours, theirs)
        for number in (_signal.SIGPIPE, _signal.SIGXFSZ):  # which Python ignores
            _signal.signal(number, _signal.SIG_DFL)
        os.chdir(cwd)
        os.execvpe(command[0], command, env)
    except (OSError, ValueError) as error:
        os.write(2, os.fsencode(f"podbreak: cannot run {command[0]}: {error}\n"))
    finally:
        os._exit(NOT_RUNNABLE)


def _kill_descendants() -> None:
    """Kills descendants until none is left, since one may fork meanwhile. `_reap` collects their statuses."""
    deadline = time.monotonic() + KILL_TIMEOUT_S
    while (tree := _descendants()) and time.monotonic() < deadline:
        for pid in tree:
            try:
                os.kill(pid, _signal.SIGKILL)
            except OSError:
                pass  # it has just gone, or has become another user
        time.sleep(0.005)


def _descendants() -> list[int]:
    children: dict[int, list[int]] = {}
    for name in filter(str.isdigit, procfs.names("/proc")):
        if fields := procfs.read(f"/proc/{name}/stat").rpartition(")")[2].split():
            children.setdefault(int(fields[1]), []).append(int(name))
    tree = [os.getpid()]
    for pid in tree:
        tree += children.pop(pid, [])
    return tree[1:]
