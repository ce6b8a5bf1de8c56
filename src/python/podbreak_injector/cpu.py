"""What the injector needs from each kind of CPU."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from .procfs import Memory
    from .ptrace import Tracee
    from .waits import SystemCall


def machine_code(listing: str) -> bytes:
    """The bytes in the left column of a listing. A test assembles the right column and compares.

    After changing a listing, fill in its bytes with `python3 test/injector/programs/assemble.py CPU --write`.
    """
    return bytes.fromhex("".join(line.partition("|")[0] for line in listing.splitlines()))


class StoppedThread:
    """The registers of a thread that ptrace has stopped. Only `save` and `divert` change the thread itself."""

    CODE: bytes
    #: The names of the system calls that `waits` knows, by number.
    SYSCALLS: dict[int, str]
    #: The instructions of musl's `__syscall_cp_asm` up to and with its system call.
    MUSL_CANCELLATION_POINT: bytes

    pc: int
    sp: int
    #: The system call that the stop broke into, if any.
    call: SystemCall | None
    #: Whether that call fails with EINTR, where others are restarted by the kernel.
    aborted: bool
    #: Whether the thread was stopped between two instructions of its program, rather than in the kernel.
    running: bool

    def __init__(self, tracee: Tracee, memory: Memory, asleep_in: SystemCall | None) -> None:
        """`asleep_in` is the call that the thread is known to have slept in until the stop."""
        raise NotImplementedError

    def repeat(self, call: SystemCall) -> None:
        """Arranges for an aborted system call to be made again, with these arguments."""
        raise NotImplementedError

    def save(self) -> None:
        raise NotImplementedError

    def divert(self, entry: int, values: dict[str, int], source: bytes) -> None:
        """Writes the launch block and the saved registers below the stack pointer, then sends the thread to `entry`.

        The change of registers comes last and is one request. Before it the thread is unchanged, and after it the
        thread finishes without the tracer.
        """
        raise NotImplementedError

    def obstacle(self) -> str | None:
        """A CPU-specific reason not to borrow the thread. "shadow_stack" is permanent, and any other is temporary."""
        return None
