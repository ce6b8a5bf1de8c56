"""Answers the host's calls, and switches everything off when the host goes."""

from __future__ import annotations

import _signal  # type: ignore[import-not-found]
import _socket
import os
from _queue import SimpleQueue
from typing import TYPE_CHECKING, Any, Callable, Protocol

from . import compiled, native, process
from .claim import Claim
from .failure import Failure, fields_of, record_fault
from .keepalive import Keepalive
from .wire import Wire

if TYPE_CHECKING:
    from .children import Children

PROTOCOL = 1


class Feature(Protocol):
    """Something that changes how the service runs, and so must be switched off."""

    methods: dict[str, Callable[..., object]]

    def tick(self) -> None: ...

    def off(self) -> None:
        """Takes no lock, since it also runs in a forked child."""


class Agent:
    def __init__(self, connection: _socket.socket) -> None:
        self._connection = connection
        self._wire = Wire(connection)
        self._keepalive = Keepalive()
        self._claim: Claim | None = None
        self._feature: Feature | None = None
        self.children: Children | None = None
        self._releases: SimpleQueue[dict[str, Any] | None] = SimpleQueue()
        self._lifeline: int | None = None  # the socket's inode, in a process that must not outlive its session
        self._methods: dict[str, Callable[..., object]] = {
            "hello": lambda: {"protocol": PROTOCOL, "has_debugpy": bool(compiled.debugpy), **process.describe()},
            "stacks": self._stacks,
            "compile_debugpy": _unless_taken(compiled.compile_debugpy),
            "adopt_debugpy": _unless_taken(compiled.adopt_debugpy),
            "debug": self._debug,
            "snapshot": self._snapshot,
            "follow_children": self._follow_children,
            "release": lambda launch: self._releases.put({"launch": launch}),
            "off": self._off,
        }

    def start(self) -> None:
        self._keepalive.greet(self._connection)
        _running.add(self)
        # The threads inherit this mask. A signal that the program has blocked, to wait for it, must not go to them.
        mask = _signal.pthread_sigmask(_signal.SIG_BLOCK, _signal.valid_signals())
        try:
            self._wire.start()
            native.start_thread(self._serve)
        finally:
            _signal.pthread_sigmask(_signal.SIG_SETMASK, mask)

    def abandon(self) -> None:
        """A forked child inherits the breakpoints but not the threads that would resume it."""
        self._wire.abandon()
        self._keepalive.close()
        self._off()

    def await_release(self) -> bool:
        """Holds a starting process until its breakpoints are set. False if the host went first."""
        release = self._releases.get()
        if release and release["launch"]:
            import atexit

            from . import launched

            self._lifeline = self._inode()
            atexit.register(self._finish)
            launched.begin(**release["launch"])
        return release is not None

    def _finish(self) -> None:
        """Nothing is traced while the interpreter shuts down, and the last logpoint is not lost."""
        if self in _running:
            self._off()
            self._wire.flush()

    def _inode(self) -> int:
        try:
            return os.fstat(self._connection.fileno()).st_ino
        except OSError:
            return 0

    def _serve(self) -> None:
        try:
            while (calls := self._wire.receive()) is not None:
                for call in calls:
                    self._answer(call)
                if self._feature:
                    self._feature.tick()
        except BaseException:
            record_fault()
        # The warden is about to do the same, but a stopped thread must not run on meanwhile. If the program has closed
        # the socket itself, as a daemon does, then the session is not over.
        if self._lifeline == self._inode():
            os.kill(os.getpid(), _signal.SIGKILL)
        self._off()
        self._releases.put(None)
        _running.discard(self)
        self._keepalive.close()
        self._wire.close()

    def _answer(self, call: dict[str, Any]) -> None:
        try:
            self._wire.send(id=call["id"], result=self._method(call["method"])(**call["params"]))
        except Exception as error:
            self._wire.send(id=call["id"], error=fields_of(error))

    def _method(self, name: str) -> Callable[..., object]:
        """A feature that is off takes no call, since one that was sent just after `off` would switch it on again."""
        if method := self._methods.get(name) or (self._feature and self._feature.methods.get(name)):
            return method
        raise Failure("NO_SESSION", "The session has ended.", "Attach again.")

    def _stacks(self) -> object:
        from .stacks import all_stacks

        return all_stacks()

    def _debug(self, owner: str, **options: Any) -> None:
        from .debugger import Debugger

        self._switch_on(Claim(owner, "debugger"), lambda: Debugger(self._wire, self._keepalive, **options))

    def _snapshot(self, owner: str, **options: Any) -> None:
        from .snapshots import Snapshots

        self._switch_on(Claim(owner, "snapshot"), lambda: Snapshots(self._wire, **options))

    def _follow_children(self, summons: str, hook: str) -> None:
        from .children import Children

        self.children = self.children or Children(summons, hook)

    def _switch_on(self, claim: Claim, create: Callable[[], Feature]) -> None:
        self._claim = claim
        try:
            self._feature = create()
        except BaseException:
            self._off()
            raise

    def _off(self) -> None:
        feature, claim, self._feature, self._claim = self._feature, self._claim, None, None
        children, self.children = self.children, None
        try:
            if children:
                children.off()
            if feature:
                feature.off()
        except BaseException:
            record_fault()
        if claim:
            claim.release()


_running: set[Agent] = set()


def _unless_taken(method: Callable[..., object]) -> Callable[..., object]:
    """A podbreak that will be refused must not cost the process debugpy's time and memory first."""

    def claimed(owner: str, **params: Any) -> object:
        Claim(owner, "debugger").release()
        return method(**params)

    return claimed


def await_release(or_exit: bool) -> None:
    """For a process that has just called the relay, and so has one agent at most."""
    if not all(agent.await_release() for agent in list(_running)) and or_exit:
        os._exit(1)


def _after_fork() -> None:
    followers = [agent.children for agent in _running if agent.children]
    while _running:
        _running.pop().abandon()
    try:
        if followers and followers[0].call_from_fork():
            await_release(or_exit=False)
    except Exception:
        record_fault()


os.register_at_fork(after_in_child=_after_fork)
