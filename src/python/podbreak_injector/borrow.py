"""Finds a thread at a safe point and borrows it: the thread calls `pthread_create`, and then goes on as before."""

from __future__ import annotations

import time

from . import launch, permission, procfs, stack, waits
from .interpreter import Interpreter
from .padding import CodeSlot
from .ptrace import Tracee
from .refusal import INJECTION_FAILED, Refusal, stopped

TYPE_CHECKING = False
if TYPE_CHECKING:
    from .cpu import StoppedThread

RETRY_PAUSE = 0.002
#: A thread gets this long to stop, in seconds, even when the caller's time is up: until it has, it cannot be let go.
STOP_GRACE = 1.0


class Injection:
    def __init__(self, pid: int, cpu: type[StoppedThread], memory: procfs.Memory, interpreter: Interpreter) -> None:
        self._pid = pid
        self._cpu = cpu
        self._memory = memory
        self._interpreter = interpreter
        self._slot = CodeSlot(pid, memory, interpreter, cpu.CODE)
        self._short_of_stack = False

    def run(self, source: bytes, deadline: float) -> None:
        while True:
            for tid in procfs.thread_ids(self._pid):
                try:
                    if self._try_thread(tid, source, deadline):
                        return
                except (ProcessLookupError, FileNotFoundError, ChildProcessError, PermissionError):
                    continue  # the thread is ending, or another injector holds it for a moment
            self._require_access()
            if time.monotonic() > deadline:
                raise self._no_thread()
            time.sleep(RETRY_PAUSE)

    def _try_thread(self, tid: int, source: bytes, deadline: float) -> bool:
        task = f"/proc/{self._pid}/task/{tid}"
        before = procfs.fields(f"{task}/status")
        if before["State"][0] == "T":
            raise stopped(self._pid)
        if before["State"][0] not in "RS":
            return False
        permission.refuse_hardening(self._pid, before)
        # A stop can break a system call, so a sleeping thread is judged first, and woken only to be borrowed.
        seen = waits.current_call(task, self._cpu.SYSCALLS)
        if seen and not (self._is_idle(seen) and self._has_room(seen.sp)):
            return False
        waited = waits.milliseconds_asleep(task) if seen and seen.epoll_timeout() else 0

        tracee = Tracee(tid)
        try:
            if not tracee.stop(max(deadline, time.monotonic() + STOP_GRACE)):
                if tracee.job_stopped:
                    raise stopped(self._pid)
                return False
            status = procfs.fields(f"{task}/status")
            # The stop itself is one switch. With any more, the thread has left the wait that we saw.
            slept_on = int(status["voluntary_ctxt_switches"]) - int(before["voluntary_ctxt_switches"]) <= 1
            thread = self._cpu(tracee, self._memory, seen if slept_on else None)
            if thread.call and thread.aborted and self._interpreter.in_libc(thread.call.next_pc):
                remainder = thread.call.remainder(waited if slept_on else 0)
                if remainder:
                    thread.repeat(remainder)
                    thread.save()
            if not self._is_safe(thread, status):
                return False
            self._divert(tracee, thread, source)
            return True
        except TimeoutError:
            raise self._frozen() from None
        finally:
            tracee.release()

    def _require_access(self) -> None:
        self._memory.read(self._slot.start, 1)  # fails once the process has ended
        try:
            procfs.Memory(self._pid, writable=False).close()
        except PermissionError:
            raise permission.denial(self._pid) from None

    def _is_safe(self, thread: StoppedThread, status: dict[str, str]) -> bool:
        obstacle = thread.obstacle()
        if obstacle == "shadow_stack":
            raise permission.shadow_stack(self._pid)
        if thread.call:
            safe = self._is_idle(thread.call)
        else:
            # Python's own signal handler is interpreter text too, and may have broken into malloc.
            # While a handler runs, its signal is blocked.
            maybe_in_handler = int(status["SigBlk"], 16) & int(status["SigCgt"], 16)
            in_python = self._interpreter.python.runs(thread.pc) and not self._interpreter.holds_malloc
            safe = thread.running and in_python and not maybe_in_handler
        return safe and obstacle is None and self._has_room(thread.sp)

    def _is_idle(self, call: waits.SystemCall) -> bool:
        if self._slot.start <= call.next_pc < self._slot.start + len(self._slot.content):
            return call.name == "restart_syscall"  # an earlier injection is only finishing the thread's wait
        if not self._interpreter.in_libc(call.next_pc):
            return False
        marker = self._cpu.MUSL_CANCELLATION_POINT
        at_cancellation_point = self._memory.read(call.next_pc - len(marker), len(marker)) == marker
        return call.is_idle(self._interpreter.is_musl, at_cancellation_point)

    def _has_room(self, sp: int) -> bool:
        room = stack.has_room(self._pid, self._memory, sp)
        self._short_of_stack |= not room
        return room

    def _divert(self, tracee: Tracee, thread: StoppedThread, source: bytes) -> None:
        slot = self._slot
        if self._memory.read(slot.start, len(slot.content)) != slot.content:
            tracee.write_text(slot.start, slot.content)
        own_mask, quiet_mask = tracee.signal_mask(), launch.quiet_mask(self._interpreter.is_musl)
        thread.divert(
            slot.entry, {**self._interpreter.functions, "own_mask": own_mask, "quiet_mask": quiet_mask}, source
        )
        # The code blocks these too. Doing it now keeps a signal that came during the stop for the code to notice.
        tracee.set_signal_mask(own_mask | quiet_mask)

    def _no_thread(self) -> Refusal:
        if self._short_of_stack:
            return Refusal(
                INJECTION_FAILED,
                "no_stack_room",
                f"No idle thread of process {self._pid} has {stack.ROOM_NEEDED >> 10} KiB of stack to spare.",
                "Try again when it is less deep in its work, or raise its stack size.",
            )
        return Refusal(
            INJECTION_FAILED,
            "no_safe_point",
            f"Every thread of process {self._pid} stayed in native code that may hold a lock of the C library.",
            "Try again when the process is idle or running Python code.",
        )

    def _frozen(self) -> Refusal:
        return Refusal(
            INJECTION_FAILED,
            "frozen",
            f"Process {self._pid} did not respond: it is frozen, or stuck in the kernel.",
            "Unpause the container, or wait for its I/O to finish.",
        )
