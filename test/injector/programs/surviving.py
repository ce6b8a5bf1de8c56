"""Scenarios that try hard to harm the target: repetition, and death at every step."""

import os
import signal
import struct

from harness import Target, forked, outcome, procfs, ptrace, until, watching
from podbreak_injector import machine

#: With how many of each to die at. Those of the search for a safe point repeat without bound.
STEPS = {
    "POKETEXT": 100,
    "SEIZE": 2,
    "INTERRUPT": 2,
    "GETREGSET": 3,
    "GETSIGMASK": 1,
    "WRITE": 1,
    "SETREGSET": 2,
    "SETSIGMASK": 1,
    "DETACH": 2,
}


def soak(count, threads):
    cpu, borrowed = machine.native_cpu(), {"running": 0, "waiting": 0}
    divert = cpu.divert

    def counting(thread, *arguments):
        borrowed["running" if thread.running else "waiting"] += 1
        divert(thread, *arguments)

    cpu.divert = counting
    with Target("busy", threads) as target:
        greetings = 0
        for _ in range(int(count)):
            greetings += target.greet() == "hello"
            health = target.ask()
            until(lambda: len(target.threads()) == int(threads))
        return {"greetings": greetings, "health": health, "borrowed": borrowed}


def _inject_until(target, fatal_step, occurrence, harm):
    """In a child, injects and calls `harm` right after that step."""
    seen = []

    def after(step, _):
        seen.append(step)
        if step == fatal_step and seen.count(step) == occurrence:
            harm()

    def attempt():
        with watching(after=after):
            return outcome(lambda: target.inject("pass"))

    return forked(attempt)()


def _die():
    os.kill(os.getpid(), signal.SIGKILL)


def injector_killed(*arguments):
    """Kills the injector after each of its steps in turn, and asks the target how it is after every death."""
    deaths, answers = {}, []
    # The code is written word by word. Dying after every word once, with the idle target, is enough.
    steps = STEPS if arguments == ("idle",) else {**STEPS, "POKETEXT": 3}
    with Target(*arguments) as target:
        for step, limit in steps.items():
            for occurrence in range(1, limit + 1):
                result = _inject_until(target, step, occurrence, _die)
                if (answer := target.ask()) not in answers:
                    answers.append(answer)
                if result is not None:
                    assert result == "ok", result
                    break
                deaths[step] = occurrence
        return {"deaths": deaths, "answers": answers, "afterwards": target.greet()}


def injector_killed_holding_signal():
    """The signal stops the seized thread, so for that moment only the tracer can pass it on."""

    def before(step, _):
        if step == "INTERRUPT":
            os.kill(target.pid, signal.SIGUSR1)
            until(lambda: target.status()["State"][0] == "t")
        elif step == "DETACH":
            _die()

    def attempt():
        with watching(before=before):
            target.inject("pass")

    with Target("sleeping") as target:
        target.settle()
        forked(attempt)()
        return target.hear()


def target_killed():
    outcomes = {}
    for step in STEPS:
        with Target("idle") as target:

            def kill(target=target):
                os.kill(target.pid, signal.SIGKILL)
                until(lambda: target.status()["State"][0] == "Z")

            target.settle()
            outcomes[step] = _inject_until(target, step, 1, kill)
            assert target.process.wait() == -signal.SIGKILL
    return outcomes


def target_stopped_midway():
    def before(step, _):
        if step == "SEIZE":
            os.kill(target.pid, signal.SIGSTOP)
            until(lambda: target.status()["State"][0] == "T")

    with Target("idle") as target:
        with watching(before=before):
            result = outcome(target.inject)
        until(lambda: target.status()["State"][0] == "T")
        os.kill(target.pid, signal.SIGCONT)
        return [result, target.ask()]


def registers():
    """Fills a running thread's vector registers with noise, follows it through the injection, and compares them all."""
    single_step, to_syscall, xstate, floats, sve = 9, 24, 0x202, 2, 0x405
    on_x86 = os.uname().machine == "x86_64"
    tracee, found = ptrace.Tracee.__new__(ptrace.Tracee), {}

    def paint():
        if on_x86 and "xsave" not in procfs.fields("/proc/cpuinfo")["flags"].split():
            state = bytearray(tracee.read_registers(floats))
            state[160:416] = os.urandom(256)  # xmm
            tracee.write_registers(floats, bytes(state))
            return floats
        if on_x86:
            state = bytearray(tracee.read_registers(xstate))
            (enabled,) = struct.unpack_from("Q", state, 464)
            state[160:416] = os.urandom(256)  # xmm
            wide_end = min(len(state) - 8, 2432)  # ymm, then AVX-512; not the protection keys that follow
            state[576:wide_end] = os.urandom(max(wide_end - 576, 0))
            state[512] |= enabled & 0b11100110
            tracee.write_registers(xstate, bytes(state))
            return xstate
        try:
            (length,) = struct.unpack_from("8xH", tracee.read_registers(sve))
        except OSError:
            tracee.write_registers(floats, os.urandom(512) + bytes(16))
            return floats
        state = os.urandom(32 * length + 16 * length // 8).ljust(32 * length + 17 * length // 8, b"\0")
        state += bytes(-len(state) % 16 + 16)
        tracee.write_registers(sve, struct.pack("IIHHHH", 16 + len(state), 0, length, 0, 1, 0) + state)
        return sve

    def snapshot():
        general = list(struct.iter_unpack("Q", tracee.read_registers(ptrace.NT_PRSTATUS)))
        vectors = tracee.read_registers(found["kind"])
        if on_x86:
            general[18] = general[18][0] & ~0x10100  # the trap and resume flags belong to the stepping
            vectors = vectors[:512] + vectors[576:]  # the header only says which parts are in their initial state
        else:
            general[7] = None  # a stop at a system call borrows x7
        return {"place": [general[i] for i in ((16, 19) if on_x86 else (31, 32))], "all": general, "vectors": vectors}

    def before(step, tid):
        tracee.tid = tid
        if step == "GETSIGMASK":  # the thread has been chosen
            found["kind"] = paint()
            found["before"] = snapshot()
        elif step == "DETACH" and found:
            while (now := snapshot())["place"] != found["before"]["place"]:
                ptrace.request(single_step if on_x86 else to_syscall, tid)
                os.waitpid(tid, ptrace.WAIT_FOR_THREADS)
            found["after"] = now

    with Target("spinning") as target, watching(before=before):
        target.inject("pass")
    changed = [part for part in ("all", "vectors") if found["before"][part] != found["after"][part]]
    names = {xstate: "xsave", floats: "fxsave" if on_x86 else "fpsimd", sve: "sve"}
    return {"changed": changed, "set": names[found["kind"]]}
