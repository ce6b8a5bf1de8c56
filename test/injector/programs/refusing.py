"""Scenarios in which the injector must say no."""

import errno
import os
import signal
import sys

import targets
from harness import Target, forked, injector, outcome, ptrace, until, verdict
from podbreak_injector import machine, permission

NOBODY = 65534
AS_NOBODY = {"user": NOBODY, "group": NOBODY, "extra_groups": [], "cwd": "/"}
WAIT = "import os; os.write(1, b'\"ready\"\\n'); os.read(0, 1)"


def interpreter(python):
    with Target(command=[python, "-c", WAIT]) as target:
        return verdict(target.pid)


def not_python():
    with Target(command=["sh", "-c", "echo '\"ready\"'; read line"]) as target:
        return verdict(target.pid)


def finalizing(python=sys.executable):
    with Target("finalizing", python=python) as target:
        return verdict(target.pid)


def not_started(library):
    with Target(command=["sh", "-c", "echo '\"ready\"'; read line"], env={"LD_PRELOAD": library}) as target:
        return verdict(target.pid)


def stopped():
    with Target("idle") as target:
        os.kill(target.pid, signal.SIGSTOP)
        until(lambda: target.status()["State"][0] == "T")
        return verdict(target.pid)


def zombie():
    with Target("idle") as target:
        target.process.kill()
        until(lambda: target.status()["State"][0] == "Z")
        return verdict(target.pid)


def gone():
    with Target("idle") as target:
        pass
    return verdict(target.pid)


def traced():
    with Target("idle") as target:
        ptrace.request(ptrace.PTRACE_SEIZE, target.pid)
        return forked(lambda: verdict(target.pid))()


def sandboxed():
    with Target("sandboxed") as target:
        return verdict(target.pid)


def ptrace_filtered():
    def attempt():
        fail_with = 0x00050000
        targets.filter_syscall({"x86_64": 101, "aarch64": 117}, fail_with | errno.EPERM)
        return verdict(target.pid)

    with Target("idle") as target:
        return forked(attempt)()


def own_process():
    """Run under an emulator, this is the relay of an emulated container."""
    return verdict(os.getpid())


def unknown_cpu():
    real = os.uname()
    os.uname = lambda: os.uname_result((*real[:4], "riscv64"))
    with Target("idle") as target:
        return verdict(target.pid)


def shadow_stack():
    """No machine of the lab has one, so this is the kernel's wording alone."""
    return outcome(lambda: permission.refuse_hardening(1, {"x86_Thread_features": "shstk wrss"}))


def without_safe_thread(*arguments):
    with Target(*arguments) as target:
        until(lambda: all(target.status(tid)["State"][0] == "S" for tid in target.threads()))
        return verdict(target.pid)


def in_signal_handler():
    with Target("as_if_in_handler") as target:
        return outcome(lambda: target.inject(timeout=0.2))


def _as_nobody(action):
    def attempt():
        machine.native_cpu()  # imports its module while the checkout can still be read
        os.setgid(NOBODY)
        os.setuid(NOBODY)
        return action()

    return forked(attempt)()


def other_user():
    """Needs root."""
    with Target("idle") as target:
        return _as_nobody(lambda: verdict(target.pid))


def not_dumpable():
    """Needs root."""
    with Target("not_dumpable", **AS_NOBODY) as target:
        return _as_nobody(lambda: verdict(target.pid))


def yama(scope, who):
    """Needs root, and changes a setting of the whole machine: for the guest only."""

    def attempt():
        try:
            injector.check(target.pid)
        except injector.Refusal as refusal:
            return {**verdict(target.pid), "message": refusal.message, "hint": refusal.hint}
        return target.greet()

    with open("/proc/sys/kernel/yama/ptrace_scope", "w") as setting:
        setting.write(scope)
    with Target("idle", env={} if who == "invited" else {"NO_PTRACER": "1"}, **AS_NOBODY) as target:
        return forked(attempt)() if who == "root" else _as_nobody(attempt)
