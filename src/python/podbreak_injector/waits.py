"""Which system calls a thread may be borrowed in, and how a wait that the stop interrupted is resumed.

The age of an `epoll_wait` comes from the scheduler's clock, which leaves out time that a hypervisor took, so the wait
can end that much late. It gets EINTR if the injector dies just after the stop, if it is long and of unknown age, or on
arm64 if it began in the instant before the stop.
"""

from __future__ import annotations

import os

from . import procfs

FUTEX_COMMAND, FUTEX_WAIT, FUTEX_WAIT_BITSET = 0x7F, 0, 9
TIMER_ABSTIME = 1
MSG_WAITALL = 0x100
EPOLL_TIMEOUT = 3  # the argument that holds it, in milliseconds
#: A wait of unknown age is begun again only if it is no longer than this, in milliseconds.
TOLERABLE_DELAY = 1000

# The C library makes none of these while it holds a lock that pthread_create needs.
IDLE = frozenset(
    """accept accept4 clock_nanosleep epoll_pwait epoll_wait fcntl flock msgrcv nanosleep pause poll ppoll pselect6
    read recvmsg restart_syscall rt_sigsuspend select wait4 waitid""".split()
)


class SystemCall:
    def __init__(self, name: str, arguments: list[int], sp: int, next_pc: int) -> None:
        self.name = name
        self.arguments = arguments
        self.sp = sp
        #: The address after the system call instruction.
        self.next_pc = next_pc

    def is_idle(self, is_musl: bool, at_cancellation_point: bool) -> bool:
        """Whether the thread waits for work, rather than for one of the C library's own locks."""
        if self.name == "futex":
            command, expected = self.arguments[1] & FUTEX_COMMAND, self.arguments[2] & 0xFFFFFFFF
            if is_musl:  # it takes its own locks with inline system calls, which cannot be cancelled
                return command == FUTEX_WAIT and at_cancellation_point
            # glibc's own locks, malloc's among them, use FUTEX_WAIT on the value 2. Old semaphores use it on 0.
            return command == FUTEX_WAIT_BITSET or (command == FUTEX_WAIT and expected == 0)
        if self.name == "read" and is_musl:  # dlopen reads with cancellation off, and with new threads locked out
            return at_cancellation_point
        if self.name == "recvfrom":  # a stop would hand over half of what MSG_WAITALL promises
            return not self.arguments[3] & MSG_WAITALL
        if self.name == "rt_sigtimedwait":  # the time that is left cannot be told
            return not self.arguments[2]
        return self.name in IDLE

    def deadline_is_in_kernel(self) -> bool:
        """Whether only restart_syscall can finish this call on time, because its arguments hold a duration."""
        if self.name == "futex":
            return self.arguments[1] & FUTEX_COMMAND == FUTEX_WAIT and self.arguments[3] != 0
        if self.name == "clock_nanosleep":
            return not self.arguments[1] & TIMER_ABSTIME
        return self.name in ("nanosleep", "poll", "restart_syscall")

    def epoll_timeout(self) -> int:
        """In milliseconds; 0 for any other call, and for one that waits for ever."""
        timeout = self.arguments[EPOLL_TIMEOUT] & 0xFFFFFFFF
        return timeout if self.name in ("epoll_wait", "epoll_pwait") and timeout < 1 << 31 else 0

    def remainder(self, waited: int | None) -> SystemCall | None:
        """The call that finishes this one after `waited` milliseconds, or None if failing with EINTR is safer."""
        if not self.is_idle(is_musl=False, at_cancellation_point=False):
            return None
        timeout = self.epoll_timeout()
        if waited is None and timeout > TOLERABLE_DELAY:
            return None
        arguments = list(self.arguments)
        if timeout:
            arguments[EPOLL_TIMEOUT] = max(timeout - (waited or 0), 1)
        return SystemCall(self.name, arguments, self.sp, self.next_pc)


def current_call(task: str, names: dict[int, str]) -> SystemCall | None:
    """The system call that a thread sleeps in, seen without waking it."""
    number, *rest = procfs.read(f"{task}/syscall").split()
    if len(rest) != 8:  # "running", or blocked outside any call
        return None
    *arguments, sp, next_pc = (int(value, 16) for value in rest)
    return SystemCall(names.get(int(number), number), arguments, sp, next_pc)


def milliseconds_asleep(task: str) -> int | None:
    """How long ago a sleeping thread last ran, never overstated; None where the kernel does not tell.

    The scheduler stamps a thread by its CPU's own clock, so the present is read from our own stamp on that CPU.
    """
    allowed = os.sched_getaffinity(0)
    try:
        last_cpu = int(procfs.read(f"{task}/stat").rpartition(")")[2].split()[36])
        then = float(procfs.fields(f"{task}/sched")["se.exec_start"])
        os.sched_setaffinity(0, {last_cpu})
        try:
            os.sched_yield()  # brings our stamp up to date
            now = float(procfs.fields("/proc/thread-self/sched")["se.exec_start"])
        finally:
            os.sched_setaffinity(0, allowed)
    except (OSError, KeyError):
        return None
    return max(int(now - then), 0) if then else None
