# The text after `python -c`. It must parse on any Python 3. Comments are cut from it, so no string may hold their sign.
# After its greeting it reads four messages from stdin, each after a line with its length:
#   1. `podbreak_relay/cgroups.py`, with which it reports the room here.
#   2. The reports that are enough. After any other it loads nothing more, and waits for the host to hang up.
#   3. The words of `podbreak_relay.limits.declared`.
#   4. The bundle of the loader and the relay.
import posix
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

LEASE_S = 10


def exit_quietly(*_: object) -> None:
    posix._exit(0)  # always 0: PID 1 reaps an orphan, and gunicorn reacts to some failing statuses


def write_line(line: str) -> None:
    posix.write(1, (line + "\n").encode())


def renew_lease() -> None:
    # The timer repeats, since a signal that arrives just before a blocking call does not interrupt that call.
    _signal.setitimer(_signal.ITIMER_REAL, LEASE_S, 1)


def receive() -> bytes:
    size, data = int(sys.stdin.buffer.readline() or -1), b""
    while len(data) != size:
        renew_lease()
        piece = sys.stdin.buffer.read(min(size - len(data), 8192)) if size > 0 else b""
        if not piece:
            exit_quietly()
        data += piece
    return data


def run(source: bytes, name: str) -> "dict[str, Any]":
    names = {"__name__": name}
    exec(source, names)
    return names


try:
    greeting = "podbreak-relay " + sys.version.split()[0]
    if sys.hexversion < 0x03090000:
        write_line(greeting)
        exit_quietly()
    import _signal  # type: ignore[import-not-found]

    # A timer needs no thread, for which a pids limit may leave no room.
    _signal.signal(_signal.SIGALRM, exit_quietly)
    _signal.pthread_sigmask(_signal.SIG_UNBLOCK, [_signal.SIGALRM])
    renew_lease()
    write_line(greeting)
    cgroups = run(receive(), "podbreak_cgroups")
    cgroups["offer_to_oom_killer"]()
    room = cgroups["report"]()
    write_line(room)
    if not cgroups["is_enough"](room, receive().decode()):
        while sys.stdin.buffer.read(8192):
            pass
        exit_quietly()
    limits, bundle = receive().decode().split(), receive()
    _signal.alarm(0)  # from here on the relay enforces the lease itself
    run(bundle.partition(b"\0")[0], "podbreak_loader")["install"](bundle, {}, "podbreak_relay").main(limits)
except BaseException:
    renew_lease()  # stderr may be stalled too
    sys.excepthook(*sys.exc_info())
    sys.stderr.flush()
finally:
    exit_quietly()
