"""Starts targets, and watches or interrupts the injector from outside by wrapping its calls to the kernel."""

import contextlib
import json
import os
import select
import subprocess
import sys
import time
from pathlib import Path

HERE = Path(__file__).resolve().parent
sys.path.insert(0, str(HERE.parents[2] / "src/python"))
import podbreak_injector as injector  # noqa: E402
from podbreak_injector import procfs, ptrace  # noqa: E402

PATIENCE = 60
STEP_NAMES = {value: name[len("PTRACE_") :] for name, value in vars(ptrace).items() if name.startswith("PTRACE_")}


def greeting(value="'hello'"):
    """Source that reports the value of an expression as a target does."""
    return f"import os; os.write(1, repr({value}).replace(chr(39), chr(34)).encode() + b'\\n')"


def until(condition):
    deadline = time.monotonic() + PATIENCE
    while not (result := condition()):
        if time.monotonic() > deadline:
            raise TimeoutError(f"still waiting at line {condition.__code__.co_firstlineno}")
        time.sleep(0.002)
    return result


class Target:
    """A process from targets.py, or any command, whose stderr is mixed into its reports so that noise fails a test."""

    def __init__(self, *arguments, python=sys.executable, command=None, **options):
        command = command or [python, "-S", "-B", str(HERE / "targets.py"), *map(str, arguments)]
        pipe = subprocess.PIPE
        self.process = subprocess.Popen(
            command, stdin=pipe, stdout=pipe, stderr=subprocess.STDOUT, bufsize=0, **options
        )
        self.pid = self.process.pid
        first = self.hear()
        assert first == "ready", first

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.kill()
        self.process.__exit__(None, None, None)

    def hear(self):
        if not select.select([self.process.stdout], [], [], PATIENCE)[0]:
            raise TimeoutError("the target hangs")
        line = self.process.stdout.readline()
        if not line:
            raise EOFError(f"the target ended with status {self.process.wait()}")
        try:
            return json.loads(line)
        except ValueError:
            raise ValueError(f"the target printed {line!r}") from None

    def tell(self, request="ping"):
        self.process.stdin.write(request.encode() + b"\n")

    def ask(self, request="ping"):
        self.tell(request)
        return self.hear()

    def inject(self, source=None, timeout=PATIENCE):
        injector.inject(self.pid, source or greeting(), timeout)

    def greet(self):
        self.inject()
        return self.hear()

    def status(self, tid=None):
        return procfs.fields(f"/proc/{self.pid}/task/{tid or self.pid}/status")

    def threads(self):
        return procfs.thread_ids(self.pid)

    def settle(self):
        """Waits until the main thread is alone and asleep, and gives the fields of the call that it sleeps in."""

        def asleep():
            call = procfs.read(f"/proc/{self.pid}/syscall").split()
            return len(self.threads()) == 1 and self.status()["State"][0] == "S" and len(call) == 9 and call

        return until(asleep)


@contextlib.contextmanager
def watching(before=lambda step, tid: None, after=lambda step, tid: None):
    """Calls back around each ptrace request that names a thread, and each write to memory (`WRITE`)."""
    request, pwrite = ptrace.request, os.pwrite
    inside = []

    def around(step, tid, action):
        if inside or tid == 0:
            return action()
        inside.append(step)
        try:
            before(step, tid)
            result = action()
            after(step, tid)
            return result
        finally:
            inside.clear()

    ptrace.request = lambda kind, tid, *rest: around(STEP_NAMES.get(kind), tid, lambda: request(kind, tid, *rest))
    os.pwrite = lambda *arguments: around("WRITE", None, lambda: pwrite(*arguments))
    try:
        yield
    finally:
        ptrace.request, os.pwrite = request, pwrite


def forked(action):
    """Starts `action` in a child. Calling the result waits, and gives what it returned, or None if it was killed."""
    reader, writer = os.pipe()
    pid = os.fork()
    if pid == 0:
        try:
            os.write(writer, json.dumps([action()]).encode())
        except BaseException as error:
            os.write(writer, json.dumps([f"raised {error!r}"]).encode())
        finally:
            os._exit(0)
    os.close(writer)

    def result():
        with open(reader) as pipe:
            text = pipe.read()
        os.waitpid(pid, 0)
        return json.loads(text)[0] if text else None

    return result


def outcome(action):
    """`ok`, or the refusal's code and blocker."""
    try:
        action()
    except injector.Refusal as refusal:
        assert refusal.message.endswith(".") and refusal.hint.endswith(".")
        return f"{refusal.code} {refusal.blocker}"
    return "ok"


def verdict(pid):
    """What `check` and `inject` each say of a process, and which steps they took on it."""
    steps = []
    with watching(after=lambda step, _: steps.append(step)):
        checked = outcome(lambda: injector.check(pid))
        injected = outcome(lambda: injector.inject(pid, greeting(), 0.1))
    return {"check": checked, "inject": injected, "touched": bool(steps)}
