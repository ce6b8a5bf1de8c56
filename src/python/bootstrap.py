# The text after `python -c`. It must parse on any Python 3. Comments are cut from it, so no string may hold their sign.
# After its greeting it reads three messages from stdin, each after a line with its length:
#   1. `podbreak_relay/cgroups.py`, with which it reports the room here. If that is too little, the host hangs up.
#   2. The words of `podbreak_relay.limits.declared`.
#   3. The bundle of the loader and the relay.
import posix
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

LEASE_S = 10


def leave(*_: object) -> None:
    posix._exit(0)  # never a failing status: an orphan's goes to PID 1, and gunicorn acts on some


def say(line: str) -> None:
    posix.write(1, (line + "\n").encode())


def renew() -> None:
    # It repeats, since a signal that comes just before a blocking call does not interrupt that call.
    _signal.setitimer(_signal.ITIMER_REAL, LEASE_S, 1)


def receive() -> bytes:
    size, data = int(sys.stdin.buffer.readline() or -1), b""
    while len(data) != size:
        renew()
        piece = sys.stdin.buffer.read(min(size - len(data), 8192)) if size > 0 else b""
        if not piece:
            leave()
        data += piece
    return data


def run(source: bytes, name: str) -> "dict[str, Any]":
    names = {"__name__": name}
    exec(source, names)
    return names


try:
    greeting = "podbreak-relay " + sys.version.split()[0]
    if sys.hexversion < 0x03090000:
        say(greeting)
        leave()
    import _signal  # type: ignore[import-not-found]

    # A timer needs no thread, for which a pids limit may leave no room.
    _signal.signal(_signal.SIGALRM, leave)
    _signal.pthread_sigmask(_signal.SIG_UNBLOCK, [_signal.SIGALRM])
    renew()
    say(greeting)
    cgroups = run(receive(), "podbreak_cgroups")
    cgroups["volunteer"]()
    say(cgroups["report"]())
    limits, bundle = receive().decode().split(), receive()
    _signal.alarm(0)  # nothing waits on the stream from here until the relay watches the lease itself
    run(bundle.partition(b"\0")[0], "podbreak_loader")["install"](bundle, {}, "podbreak_relay").main(limits)
except BaseException:
    renew()  # stderr may be stalled too
    sys.excepthook(*sys.exc_info())
    sys.stderr.flush()
finally:
    leave()
