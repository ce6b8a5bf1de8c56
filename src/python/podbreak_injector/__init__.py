"""Starts Python source on a new thread of a live CPython process, without harming it.

1. Find CPython and the C library in the process's memory. `check` stops here, and has touched nothing.
2. Borrow a thread at a safe point, where it can hold no lock that `pthread_create` needs: waiting for work in a system
   call, or running the interpreter's own instructions outside a signal handler.
3. Write constant machine code into a library's padding, and the source and the way back below the stack pointer.
4. Set the registers once, and detach. The thread starts a new one, and then restores its own registers, `errno` and
   signal mask. Only the new thread waits for the GIL.

So the injector may be killed at any moment: before the registers are set nothing that runs has changed, and afterwards
the thread needs no help. The machine code stays, and the C library may keep the ended thread's stack and `malloc`
arena. Further injections add nothing.
"""

from __future__ import annotations

import os
import time

from . import launch, machine, permission, procfs
from .borrow import Injection
from .interpreter import Interpreter
from .refusal import INJECTION_FAILED, Refusal, exited

__all__ = ["Refusal", "check", "check_reading", "inject"]

#: These clear up without help: the process is still starting, or another injector is at work on it.
TRANSIENT_BLOCKERS = ("not_initialized", "tracer")
RETRY_S = 2.0


def check(pid: int) -> None:
    """Raises the Refusal that `inject` would, as far as can be told without stopping, tracing or writing."""
    _enter(pid, None, 0)


def check_reading(pid: int) -> None:
    """Raises a Refusal unless the kernel lets the caller read the process's memory."""
    machine.native_cpu()
    try:
        permission.open_memory(pid, writable=False).close()
    except (ProcessLookupError, FileNotFoundError):
        raise exited(pid) from None


def inject(pid: int, source: str, timeout: float) -> None:
    """Starts `source` (at most 8 KiB) with fresh globals on a new native thread, with signals blocked.

    It returns without waiting for the thread, so only a message from the source itself proves success. The source's
    exceptions are dropped. Call it from a process that soon exits, since only the tracer's exit detaches from a thread
    that is frozen.
    """
    text = launch.encode_source(source)
    start = time.monotonic()
    while True:
        try:
            return _enter(pid, text, start + timeout)
        except Refusal as refusal:
            if refusal.blocker not in TRANSIENT_BLOCKERS or time.monotonic() > start + min(timeout, RETRY_S):
                raise
        time.sleep(0.01)


def _enter(pid: int, source: bytes | None, deadline: float) -> None:
    cpu = machine.native_cpu()
    try:
        memory = permission.open_memory(pid, writable=source is not None)
        try:
            mappings = procfs.mappings(pid)
            if not mappings:
                raise exited(pid)
            machine.refuse_foreign(pid, mappings)
            injection = Injection(pid, cpu, memory, Interpreter(pid, memory, mappings))
            permission.refuse_hardening(pid, procfs.fields(f"/proc/{pid}/status"))
            if source is not None:
                injection.run(source, deadline)
        finally:
            memory.close()
    except (ProcessLookupError, FileNotFoundError):
        raise exited(pid) from None
    except OSError as error:
        if _has_exited(pid):  # a dying process's files give EACCES and EIO as well
            raise exited(pid) from None
        raise Refusal(
            INJECTION_FAILED,
            "system",
            f"The kernel refused a step of entering process {pid}: {error}.",
            "Try again; in a sandbox such as gVisor, start the service with `python -m debugpy --listen`.",
        ) from error


def _has_exited(pid: int) -> bool:
    try:
        return not procfs.mappings(pid)
    except OSError:
        return not os.path.exists(f"/proc/{pid}")
