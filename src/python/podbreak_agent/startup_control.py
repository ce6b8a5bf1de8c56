"""Holds a starting process until the host releases it, and sends its children to the relay's start-up socket."""

from __future__ import annotations

import _signal  # type: ignore[import-not-found]
import os
import time
from _queue import Empty, SimpleQueue
from functools import partial

from . import forks, native
from .guard.ownership import pass_on

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Literal

    from .children import Children
    from .protocol import FollowedChildren, LaunchSettings
    from .wire import Wire

# The controls of agents that have just connected to the start-up socket, until `await_release` takes them.
_starting: list[StartupControl] = []
# A forked child keeps its parent's `Children` here until it has used them to connect to the start-up socket.
_inherited: list[Children] = []


class StartupControl:
    """The start-up state of one agent. Only an agent that used the start-up socket, or follows children, has one."""

    def __init__(self, wire: Wire, switch_off_agent: Callable[[], None], is_running: Callable[[], bool]) -> None:
        self._wire, self._switch_off_agent, self.is_running = wire, switch_off_agent, is_running
        self._children: Children | None = None
        self._releases: SimpleQueue[LaunchSettings | Literal["disconnected"] | None] = SimpleQueue()
        self._dies_with_session = False
        self._is_late = False  # whether the process has started without being released

    def expect_release(self) -> None:
        """Makes the module's `await_release` wait for this agent's host."""
        _starting.append(self)

    def follow_children(self, settings: FollowedChildren) -> None:
        from .children import Children

        if not self._children:
            self._children = Children(settings)
            self._children.start()

    def release(self, launch: LaunchSettings | None) -> bool:
        """Lets the process start. Returns whether it was still waiting."""
        self._releases.put(launch)
        return not self._is_late

    def await_release(self, deadline: float | None) -> bool:
        """Holds the starting process until its breakpoints are set. False if the host disconnected first."""
        try:
            launch = self._releases.get(timeout=_left_until(deadline))
        except Empty:
            pass_on()
            self._is_late = True
            return True
        if launch == "disconnected":
            return False
        if launch is not None:
            from . import launched

            self._dies_with_session = True
            launched.begin(launch, at_exit=self._at_exit)
        return True

    def off(self) -> None:
        """Stops following children. It takes no lock, since it also runs in a forked child."""
        if self._children:
            self._children.off()
            self._children = None

    def on_fork(self) -> None:
        """Remembers how to connect a forked child. Call in that child, before `off`."""
        if self._children:
            _inherited.append(self._children)

    def on_disconnect(self) -> None:
        """Kills a launched program. Any other process has its probes switched off, and then stops waiting."""
        # The supervisor is about to kill it too, but a stopped thread must not run on meanwhile. If the program has
        # closed the socket itself, as a daemon does, then the session is not over.
        if self._dies_with_session and self._wire.socket.is_ours():
            os.kill(os.getpid(), _signal.SIGKILL)
        self._switch_off_agent()
        self._releases.put("disconnected")

    def _at_exit(self) -> None:
        """Switches off before the interpreter shuts down, and waits until the last logpoint's line is written."""
        if self.is_running():
            self._switch_off_agent()
            self._wire.flush()


def await_release(deadline: float | None, or_exit: bool) -> None:
    """Blocks a process that has just connected to the start-up socket until the host releases it, or the deadline.

    With `or_exit`, the process ends if the host disconnects without releasing it.
    """
    controls = [control for control in _starting if control.is_running()]
    _starting.clear()
    released = [control.await_release(deadline) for control in controls]
    if or_exit and not all(released):
        os._exit(1)


def _connect_after_fork() -> None:
    """Runs after the parent's agents have been abandoned, since `agent.py` registered that callback first."""
    inherited = [children for children in _inherited if children.wants_fork()]
    _inherited.clear()
    _starting.clear()
    if not inherited:
        return
    waits = [children.wait for children in inherited if children.wait is not None]
    deadline = time.monotonic() + min(waits) if waits else None
    try:
        for children in inherited:  # the payload would swallow what a signal handler raises
            native.without_signals(partial(children.connect_fork, _left_until(deadline)))
    except OSError:  # no descriptor is free
        pass_on()
    await_release(deadline, or_exit=False)


def _left_until(deadline: float | None) -> float | None:
    return None if deadline is None else max(deadline - time.monotonic(), 0.001)


forks.in_child.append(_connect_after_fork)
