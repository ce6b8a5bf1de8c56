"""Scenarios in which the injection succeeds, and what it leaves."""

import ctypes
import os
import shutil
import signal
import subprocess
import sys
import tempfile
from pathlib import Path

from harness import Target, forked, greeting, injector, outcome, procfs, until, watching
from podbreak_injector import elf, machine


def greets(python=sys.executable):
    with Target("idle", python=python) as idle, Target("spinning", python=python) as spinning:
        return [idle.greet(), spinning.greet(), idle.ask()]


def libc():
    with Target("idle") as target:
        paths = {mapping.path.rpartition("/")[2] for mapping in procfs.mappings(target.pid)}
        return sorted(name for name in paths if name.startswith(("libc.", "libc-", "libpthread")))


def through_a_thread(*arguments):
    with Target(*arguments) as target:
        return target.greet()


def fresh_globals():
    with Target("idle") as target:
        target.inject("left_over = 1\n" + greeting())
        target.hear()
        target.inject(greeting("sorted(globals())"))
        return target.hear()


def source_sizes():
    source = greeting("len('é')") + " #"
    source += "x" * (8192 - len(source.encode()))
    with Target("idle") as target:
        target.inject(source)
        return [target.hear(), forked(lambda: target.inject(source + "x"))()]


def failing_sources():
    with Target("idle") as target:
        for source in "raise SystemExit(3)", "1 / 0", "not python at all":
            target.inject(source)
        target.greet()
        target.settle()
        return target.ask()


def mapped_growth():
    """Bytes of address space gained over 25 injections, once the C library has cached a stack and an arena."""
    with Target("idle") as target:

        def mapped_after(count):
            for _ in range(count):
                target.greet()
                target.settle()
            return sum(m.end - m.start for m in procfs.mappings(target.pid) if m.path != "[heap]")

        return -mapped_after(3) + mapped_after(25)


def concurrent_while_gil_is_held():
    with Target("holding_gil") as target:
        target.settle()
        injectors = [forked(lambda n=n: outcome(lambda: target.inject(greeting(n)))) for n in range(6)]
        outcomes = [result() for result in injectors]
        until(lambda: len(target.threads()) == 7)
        target.tell()
        return {"outcomes": outcomes, "greetings": sorted(target.hear() for _ in injectors)}


def two_releases():
    """The first release's thread still has its code to return to when a release with other code comes."""
    cpu = machine.native_cpu()
    with Target("holding_gil") as target:
        target.settle()
        target.inject(greeting(1))
        until(lambda: len(target.threads()) == 2)
        no_operation = {"x86_64": "90909090", "aarch64": "1f2003d5"}[os.uname().machine]
        cpu.CODE = bytes.fromhex(no_operation) + cpu.CODE
        target.inject(greeting(2))
        target.tell()
        return sorted([target.hear(), target.hear()])


def symbols(hash_style):
    """Whether each function of a library with that kind of hash table is found where the dynamic linker has it."""
    names = [f"function_with_a_long_name_{number}" for number in range(200)]
    with tempfile.TemporaryDirectory() as folder:
        build = ["gcc", "-shared", f"-Wl,--hash-style={hash_style}", "-xc", "-", "-o", f"{folder}/made.so"]
        subprocess.run(build, input="".join(f"void {name}(void) {{}}" for name in names), text=True, check=True)
        library = ctypes.CDLL(f"{folder}/made.so")
    objects = list(elf.loaded_objects(procfs.Memory(os.getpid(), writable=False), procfs.mappings(os.getpid())))
    (made,) = (each for each in objects if each.path.endswith("/made.so"))
    wrong = [name for name in names if made.find(name) != ctypes.cast(library[name], ctypes.c_void_p).value]
    return {"wrong": wrong, "absent": made.find("function_with_a_long_name_200")}


def exit_while_waiting_for_gil():
    with Target("holding_gil", "exit") as target:
        target.settle()
        target.inject("import time; time.sleep(3600)")
        until(lambda: len(target.threads()) == 2 and target.status(target.threads()[1])["State"][0] == "S")
        target.tell()
        return {"output": target.process.stdout.read().decode(), "status": target.process.wait()}


def thread_cannot_start():
    with Target("out_of_memory") as target:
        target.ask()
        target.settle()
        size = target.status()["VmSize"]
        target.inject()
        return {"errno": target.ask(), "leaked": target.status()["VmSize"] != size}


def timed_wait(kind):
    with Target("waiting", kind, 150) as target:
        for _ in range(3):
            target.settle()
            target.greet()
        return target.ask()


def epoll_remainder():
    """The timeout, in milliseconds, with which a one-hour epoll_wait goes on after at least 300 ms of it."""
    with Target("waiting", "epoll_wait", 3_600_000) as target:
        until(lambda: int(target.settle()[4], 16) == 3_600_000)
        signal.sigtimedwait([], 0.3)
        target.greet()
        return int(target.settle()[4], 16)


def long_wait_depth():
    """How many different stack pointers a thread has after each of five injections into one relative sleep."""
    with Target("waiting", "nanosleep", 3_600_000) as target:
        depths = set()
        for _ in range(5):
            target.settle()
            target.greet()
            depths.add(target.settle()[7])
        return len(depths)


def signal_masks():
    def blocked(tid):
        mask = int(target.status(tid)["SigBlk"], 16)
        return [name for name in ("SIGINT", "SIGTERM", "SIGCHLD", "SIGSEGV") if mask >> (signal.Signals[name] - 1) & 1]

    with Target("idle") as target:
        target.inject(greeting() + "; import time; time.sleep(3600)")
        target.hear()
        target.ask()  # the borrowed thread is back at its own work
        borrowed, new = map(blocked, target.threads())
        return {"borrowed": borrowed, "new": new, "answer": target.ask("setgid")}


def signal_during_stop():
    """The handler is Python's, so it runs only if the signal also ends the hour's sleep."""
    with Target("sleeping") as target:
        target.settle()
        with watching(before=lambda step, _: step == "SETREGSET" and os.kill(target.pid, signal.SIGUSR1)):
            target.inject("pass")
        return target.hear()


def replaced_files():
    """Runs copies of the executable and of its Python and C libraries, and puts other files in their place."""
    with tempfile.TemporaryDirectory() as folder:
        program = shutil.copy(sys.executable, folder)
        for path in {mapping.path for mapping in procfs.mappings(os.getpid())}:
            if "/libpython" in path or "/libc.so.6" in path:
                shutil.copy(path, folder)
        environment = {"PYTHONHOME": sys.base_prefix, "LD_LIBRARY_PATH": f"{folder}:{sys.base_prefix}/lib"}
        with Target("idle", python=program, env=environment) as target:
            for path in list(Path(folder).iterdir()):
                path.unlink()
                path.write_text("something else")
            return target.greet()


def check_is_passive():
    steps = []
    with Target("idle") as target, watching(before=lambda step, _: steps.append(step)):
        target.settle()
        switches = target.status()["voluntary_ctxt_switches"]
        injector.check(target.pid)
        return {"steps": steps, "woken": target.status()["voluntary_ctxt_switches"] != switches}


def in_uwsgi():
    app = "import os; os.write(int(os.environ['REPORTS']), b'\"ready\"\\n'); application = print"
    script = 'REPORTS=7 exec uwsgi --socket /tmp/uwsgi.sock --need-app --eval "$0" 7>&1 >/dev/null 2>&1'
    with Target(command=["sh", "-c", script, app]) as target:
        target.inject(greeting().replace("write(1", "write(7"))
        return target.hear()


def into_pid(pid):
    """For a process that the test started some other way."""
    return outcome(lambda: injector.inject(int(pid), greeting(), 10))
