"""Answers the host's calls, and switches everything off when the host goes."""

from __future__ import annotations

import _socket
import os
from typing import Any, Callable, Protocol

from . import native, process
from .claim import Claim
from .compiled import compiled_debugpy
from .failure import fields_of, record_fault
from .keepalive import Keepalive
from .wire import Wire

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
        self._methods: dict[str, Callable[..., object]] = {
            "hello": lambda: {"protocol": PROTOCOL, "has_debugpy": bool(compiled_debugpy), **process.describe()},
            "stacks": self._stacks,
            "debug": self._debug,
            "snapshot": self._snapshot,
            "off": self._off,
        }

    def start(self) -> None:
        self._keepalive.greet(self._connection)
        _running.add(self)
        self._wire.start()
        native.start_thread(self._serve)

    def abandon(self) -> None:
        """A forked child inherits the breakpoints but not the threads that would resume it."""
        self._wire.abandon()
        self._keepalive.close()
        self._off()

    def _serve(self) -> None:
        try:
            while (calls := self._wire.receive()) is not None:
                for call in calls:
                    self._answer(call)
                if self._feature:
                    self._feature.tick()
        except BaseException:
            record_fault()
        self._off()
        _running.discard(self)
        self._keepalive.close()
        self._wire.close()

    def _answer(self, call: dict[str, Any]) -> None:
        try:
            self._wire.send(id=call["id"], result=self._methods[call["method"]](**call["params"]))
        except Exception as error:
            self._wire.send(id=call["id"], error=fields_of(error))

    def _stacks(self) -> object:
        from .stacks import all_stacks

        return all_stacks()

    def _debug(self, owner: str, **options: Any) -> None:
        from .debugger import Debugger

        self._switch_on(Claim(owner, "debugger"), lambda: Debugger(self._wire, self._keepalive, **options))

    def _snapshot(self, owner: str, **options: Any) -> None:
        from .snapshots import Snapshots

        self._switch_on(Claim(owner, "snapshot"), lambda: Snapshots(self._wire, **options))

    def _switch_on(self, claim: Claim, create: Callable[[], Feature]) -> None:
        self._claim = claim
        try:
            self._feature = create()
        except BaseException:
            self._off()
            raise
        self._methods.update(self._feature.methods)

    def _off(self) -> None:
        feature, claim, self._feature, self._claim = self._feature, self._claim, None, None
        try:
            if feature:
                feature.off()
        except BaseException:
            record_fault()
        if claim:
            claim.release()


_running: set[Agent] = set()


def _after_fork() -> None:
    while _running:
        _running.pop().abandon()


os.register_at_fork(after_in_child=_after_fork)
