"""Answers the host's calls, and switches everything off when the host goes."""

from __future__ import annotations

import _signal  # type: ignore[import-not-found]
import os
from _queue import SimpleQueue

from . import compiled, forks, native, process
from .claim import Claim
from .failure import Failure, diagnostics, fault_count, fields_of, record_fault
from .guard import interruption
from .keepalive import Keepalive
from .wire import Wire

TYPE_CHECKING = False
if TYPE_CHECKING:
    from _socket import socket
    from collections.abc import Callable
    from typing import Any, Protocol

    from .children import Children

    class Probe(Protocol):
        """Something that changes how the service runs. Making one changes nothing yet."""

        def start(self) -> None: ...

        def methods(self) -> dict[str, Callable[..., object]]: ...

        def tick(self) -> None: ...

        def off(self) -> None:
            """Takes no lock, since it also runs in a forked child."""


PROTOCOL = 1
DEBUGGER = "debugger"  # the probe that a call is for, unless it names another


class Agent:
    def __init__(self, connection: socket) -> None:
        self._wire = Wire(connection)
        self._keepalive = Keepalive()
        self._probes: dict[str, tuple[Probe, Claim]] = {}
        self.children: Children | None = None
        self._releases: SimpleQueue[dict[str, Any] | None] = SimpleQueue()
        self._dies_with_session = False
        self._faults_before = fault_count[0]
        self._has_told_of_fault = False

    def start(self) -> None:
        _running.add(self)
        # The threads inherit this mask. A signal that the program has blocked, to wait for it, must not go to them.
        mask = _signal.pthread_sigmask(_signal.SIG_BLOCK, _signal.valid_signals())
        try:
            self._keepalive.greet(self._wire.socket)
            self._wire.start()
            native.start_thread(self._serve)
        except BaseException:
            _running.discard(self)
            self._keepalive.close()
            self._wire.close()
            self._wire.abandon()
            raise
        finally:
            _signal.pthread_sigmask(_signal.SIG_SETMASK, mask)

    def abandon(self) -> None:
        """For a forked child."""
        self._wire.abandon()
        self._keepalive.close()
        self._off()

    def await_release(self) -> bool:
        """Holds a starting process until its breakpoints are set. False if the host went first."""
        release = self._releases.get()
        if release and release["launch"]:
            from . import launched

            self._dies_with_session = True
            launched.begin(self._finish, **release["launch"])
        return release is not None

    def _finish(self) -> None:
        """Nothing is traced while the interpreter shuts down, and the last logpoint is not lost."""
        if self in _running:
            self._off()
            self._wire.flush()

    def _serve(self) -> None:
        try:
            while (calls := self._wire.receive()) is not None:
                for call in calls:
                    self._answer(call)
                self._tick()
        except BaseException:
            record_fault()
        # The warden is about to do the same, but a stopped thread must not run on meanwhile. If the program has closed
        # the socket itself, as a daemon does, then the session is not over.
        if self._dies_with_session and self._wire.socket.is_ours():
            os.kill(os.getpid(), _signal.SIGKILL)
        self._off()
        self._releases.put(None)
        interruption.drain()
        self._keepalive.close()
        self._wire.close()
        _running.discard(self)

    def _tick(self) -> None:
        interruption.patrol()
        for probe, _ in list(self._probes.values()):
            probe.tick()
        if self._probes and fault_count[0] > self._faults_before and not self._has_told_of_fault:
            self._has_told_of_fault = True
            self._wire.send(event="faulted", diagnostic=diagnostics[-1])

    def _answer(self, call: dict[str, Any]) -> None:
        params = call["params"]
        try:
            result = self._method(call["method"], params.pop("probe", DEBUGGER))(**params)
            self._wire.send(id=call["id"], result=result)
        except Exception as error:
            self._wire.send(id=call["id"], error=fields_of(error))

    def _method(self, name: str, probe: str) -> Callable[..., object]:
        """A probe that is off takes no call, since one that was sent just after `off` would switch it on again."""
        methods: dict[str, Callable[..., object]] = {
            "hello": lambda: {"protocol": PROTOCOL, "has_debugpy": bool(compiled.debugpy), **process.describe()},
            "stacks": self._stacks,
            "compile_debugpy": _unless_taken(compiled.compile_debugpy),
            "adopt_debugpy": _unless_taken(compiled.adopt_debugpy),
            "debug": self._debug,
            "snapshot": lambda **options: self._snapshot(probe, **options),
            "follow_children": self._follow_children,
            "release": lambda launch: self._releases.put({"launch": launch}),
            "off": self._off,
            **(self._probes[probe][0].methods() if probe in self._probes else {}),
        }
        if name not in methods:
            raise Failure("NO_SESSION", "The session has ended.", "Attach again.")
        return methods[name]

    def _stacks(self) -> object:
        from .stacks import all_stacks

        return all_stacks()

    def _debug(self, owner: str, **options: Any) -> None:
        from .debugger import Debugger

        self._switch_on(DEBUGGER, Debugger(self._wire, self._keepalive, **options), Claim(owner, DEBUGGER))

    def _snapshot(self, name: str, owner: str, **options: Any) -> None:
        from .snapshots import Snapshots

        self._switch_on(name, Snapshots(self._wire, name, **options), Claim(owner, f"snapshot {name}"))

    def _follow_children(self, summons: str, hook: str) -> None:
        from .children import Children

        self.children = self.children or Children(summons, hook)

    def _switch_on(self, name: str, probe: Probe, claim: Claim) -> None:
        """It is listed before it changes anything, so that a child which is forked meanwhile can undo that."""
        if name in self._probes:
            raise Failure("ALREADY_ATTACHED", f"This agent runs a {name} already.", "End that first.")
        self._probes[name] = probe, claim
        try:
            claim.take()
            probe.start()
        except BaseException:
            self._switch_off(name)
            raise

    def _switch_off(self, name: str) -> None:
        if entry := self._probes.get(name):
            try:
                entry[0].off()
            except Exception:
                record_fault()
            entry[1].release()
            self._probes.pop(name, None)

    def _off(self) -> None:
        if self.children:
            self.children.off()
            self.children = None
        for name in reversed(list(self._probes)):
            self._switch_off(name)


_running: set[Agent] = set()


def _unless_taken(method: Callable[..., object]) -> Callable[..., object]:
    """A podbreak that will be refused must not cost the process debugpy's time and memory first."""

    def claimed(owner: str, **params: Any) -> object:
        claim = Claim(owner, DEBUGGER)
        try:
            claim.take()
        finally:
            claim.release()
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
    if followers and followers[0].call_from_fork():
        await_release(or_exit=False)


forks.in_child.append(_after_fork)
