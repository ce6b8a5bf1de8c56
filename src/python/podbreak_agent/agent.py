"""Answers the host's calls, runs its probes, and switches everything off when the host goes.

A module that only some calls need is imported by those calls, since each one adds to the worker's memory.
"""

from __future__ import annotations

from functools import partial

from . import compiled, forks, native, process, source
from .claim import PATCHES, Claim
from .errors import AgentError, diagnostics, fault_count, record_fault, to_remote_error
from .guard import interruption
from .keepalive import Keepalive
from .wire import Wire

TYPE_CHECKING = False
if TYPE_CHECKING:
    from _socket import socket
    from collections.abc import Mapping
    from typing import Any, Protocol

    from .debugger import Debugger
    from .growth import Growth
    from .patching import Patch
    from .protocol import (
        AgentMethods,
        FollowedChildren,
        LaunchSettings,
        PauseLimits,
        RawEvaluation,
        RecorderReportResult,
        RecorderSettings,
        RemoteLine,
        RequestFilter,
        SnapshotReportResult,
        SnapshotSettings,
        StacksResult,
        StartupMethods,
        WalkHeapResult,
    )
    from .recorder import Recorder
    from .snapshots import Snapshots
    from .startup_control import StartupControl
    from .wire import Call

    class Probe(Protocol):
        """Something that changes how the service runs. Making one changes nothing yet."""

        def start(self) -> None: ...
        def tick(self) -> None: ...
        def off(self) -> None:
            """Takes no lock, since it also runs in a forked child."""


DEBUGGER = "debugger"  # the debugger's key in `_probes`, and the purpose of its claim
PATCH = "patch"
# Each of these gets a thread of its own, so that the agent's can interrupt it.
LONG_CALLS = ("prepare_patch", "exec", "walk_heap")

_running: set[Agent] = set()


class Agent:
    def __init__(self, connection: socket) -> None:
        self._wire = Wire(connection)
        self._keepalive = Keepalive()
        self._probes: dict[str, tuple[Probe, Claim]] = {}
        # The probes that take calls. One that is off takes none, since a late call would switch it on again.
        self._debugger: Debugger | None = None
        self._snapshots: dict[str, Snapshots] = {}
        self._recorders: dict[str, Recorder] = {}
        self._patch: Patch | None = None
        self._growth: Growth | None = None
        self._patched_texts = source.patched_texts()
        self._startup: StartupControl | None = None
        self._faults_before = fault_count[0]
        self._has_reported_fault = False

    def start(self) -> None:
        _running.add(self)
        try:
            self._keepalive.greet(self._wire.socket)
            native.without_signals(self._wire.start)
            native.without_signals(partial(native.start_thread, self._serve))
        except BaseException:
            _running.discard(self)
            self._keepalive.close()
            self._wire.close()
            self._wire.abandon()
            raise

    def abandon(self) -> None:
        """Undoes the agent in a forked child, without disturbing the parent's connection."""
        self._wire.abandon()
        self._keepalive.close()
        if self._startup:
            self._startup.on_fork()
        self.off()

    def off(self) -> None:
        """Switches every probe off. It takes no lock, since it also runs in a forked child."""
        if self._startup:
            self._startup.off()
        self._debugger, self._patch, self._snapshots, self._recorders = None, None, {}, {}
        self._growth = None
        for name in reversed(list(self._probes)):
            self._switch_off(name)

    def startup_control(self) -> StartupControl:
        from .startup_control import StartupControl

        self._startup = self._startup or StartupControl(self._wire, self.off, lambda: self in _running)
        return self._startup

    def _serve(self) -> None:
        try:
            while (calls := self._wire.receive()) is not None:
                self._report_patch()  # first, so that no answer is from texts that the host has not heard of
                for call in calls:
                    if call["method"] in LONG_CALLS:
                        native.start_thread(partial(self._answer, call))
                    else:
                        self._answer(call)
                self._tick()
        except BaseException:
            record_fault()
        if self._startup:
            self._startup.on_disconnect()
        else:
            self.off()
        interruption.drain()
        self._keepalive.close()
        self._wire.close()
        _running.discard(self)

    def _tick(self) -> None:
        interruption.interrupt_overdue()
        for probe, _ in list(self._probes.values()):
            probe.tick()
        if self._probes and fault_count[0] > self._faults_before and not self._has_reported_fault:
            self._has_reported_fault = True
            self._wire.send({"event": "faulted", "diagnostic": diagnostics[-1]})

    def _report_patch(self) -> None:
        """Any podbreak may patch the process. The host must then translate lines by the new texts."""
        if (texts := source.patched_texts()) != self._patched_texts:
            self._patched_texts = texts
            self._wire.send({"event": "patched", "texts": texts})

    def _answer(self, call: Call) -> None:
        try:
            method: Any = self._methods().get(call["method"])
            if method is None:
                raise _no_session()
            self._wire.reply({"id": call["id"], "result": method(**call["params"])})
        except Exception as error:
            self._wire.reply({"id": call["id"], "error": to_remote_error(error)})

    def _methods(self) -> Mapping[str, object]:
        own: AgentMethods = {
            "hello": process.hello,
            "stacks": _stacks,
            "walk_heap": self._walk_heap,
            "find_function": _find_function,
            "compile_debugpy": _compile_debugpy,
            "adopt_debugpy": _adopt_debugpy,
            "start_debugger": self._start_debugger,
            "start_snapshot": self._start_snapshot,
            "flush_snapshot": self._flush_snapshot,
            "snapshot_report": self._snapshot_report,
            "start_recorder": self._start_recorder,
            "recorder_report": self._recorder_report,
            "accepted_hosts": _accepted_hosts,
            "exec": _execute,
            "modified_files": _modified_files,
            "start_patch": self._start_patch,
            "end_any_patch": _end_any_patch,
            "off": self.off,
        }
        startup: StartupMethods = {
            "follow_children": self._follow_children,
            "expect_sudden_exit": self._wire.expect_sudden_exit,
            "release": self._release,
        }
        debugger, patch = self._debugger, self._patch
        return {**own, **startup, **(debugger.methods() if debugger else {}), **(patch.methods() if patch else {})}

    def _follow_children(self, settings: FollowedChildren) -> None:
        self.startup_control().follow_children(settings)

    def _release(self, launch: LaunchSettings | None) -> bool:
        return self.startup_control().release(launch)

    def _start_debugger(
        self,
        owner: str,
        roots: list[str],
        limits: PauseLimits,
        masked: bool,
        just_my_code: bool,
        requests: RequestFilter | None,
    ) -> None:
        from .debugger import Debugger

        debugger = Debugger(self._wire, self._keepalive, roots, limits, masked, just_my_code, requests)
        self._switch_on(DEBUGGER, debugger, Claim(owner, DEBUGGER))
        self._debugger = debugger

    def _start_snapshot(self, probe: str, owner: str, settings: SnapshotSettings) -> None:
        from .snapshots import Snapshots

        snapshots = Snapshots(self._wire, probe, settings)
        self._switch_on(probe, snapshots, Claim(owner, f"snapshot {probe}"))
        self._snapshots[probe] = snapshots

    def _flush_snapshot(self, probe: str) -> None:
        if snapshots := self._snapshots.get(probe):
            snapshots.flush()

    def _snapshot_report(self, probe: str) -> SnapshotReportResult:
        if snapshots := self._snapshots.get(probe):
            return snapshots.report()
        raise _no_session()

    def _start_recorder(self, probe: str, owner: str, settings: RecorderSettings) -> None:
        from .recorder import Recorder

        recorder = Recorder(self._wire, probe, settings)
        self._switch_on(probe, recorder, Claim(owner, f"recorder {probe}"))
        self._recorders[probe] = recorder

    def _recorder_report(self, probe: str, finish: bool) -> RecorderReportResult:
        if recorder := self._recorders.get(probe):
            return recorder.report(finish)
        raise _no_session()

    def _walk_heap(self, roots: list[str], is_last: bool) -> WalkHeapResult:
        from .growth import Growth

        growth = self._growth = self._growth or Growth(roots, lambda: self._growth is not None)
        try:
            return growth.walk(is_last)
        finally:
            if is_last:
                self._growth = None

    def _start_patch(self, owner: str, roots: list[str]) -> None:
        from .patching import Patch

        patch = Patch(self._wire, roots)
        self._switch_on(PATCH, patch, Claim(owner, PATCH, PATCHES))
        self._patch = patch

    def _switch_on(self, name: str, probe: Probe, claim: Claim) -> None:
        """Starts a probe. It is registered first, so that a child which is forked meanwhile can switch it off."""
        if name in self._probes:
            raise AgentError("ALREADY_ATTACHED", f"This agent runs a {name} already.", "End that first.")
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


def _no_session() -> AgentError:
    return AgentError("NO_SESSION", "The session has ended.", "Attach again.")


def _stacks(roots: list[str], with_locals: bool, masked: bool) -> StacksResult:
    from .stacks import all_stacks

    return all_stacks(roots, with_locals, masked)


def _accepted_hosts() -> list[str]:
    from .scope.applications import accepted_hosts

    return accepted_hosts()


def _execute(code: str, timeout: float, masked: bool) -> RawEvaluation:
    from .execution import Execution

    return Execution(code, timeout, masked).run()


def _modified_files(roots: list[str]) -> list[str]:
    from .patching.loaded import modified_files

    return modified_files(roots)


def _end_any_patch() -> bool:
    from .patching.signs import end_any

    return end_any()


def _find_function(name: str) -> RemoteLine | None:
    from .functions import find_function

    return find_function(name)


def _compile_debugpy(owner: str, sources: dict[str, str], share: bool) -> str | None:
    _require_unclaimed(owner)
    return compiled.compile_debugpy(sources, share)


def _adopt_debugpy(owner: str, shared: str) -> None:
    _require_unclaimed(owner)
    compiled.adopt_debugpy(shared)


def _require_unclaimed(owner: str) -> None:
    """Raises if another podbreak is attached, before the process spends time and memory on compiling debugpy."""
    claim = Claim(owner, DEBUGGER)
    try:
        claim.take()
    finally:
        claim.release()


def _abandon_all() -> None:
    while _running:
        _running.pop().abandon()


forks.in_child.append(_abandon_all)
