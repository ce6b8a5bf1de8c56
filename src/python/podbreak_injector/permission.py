"""Whether the kernel will let us trace a process, and if not, which of its rules is in the way."""

from __future__ import annotations

import errno
import os

from . import procfs, ptrace
from .refusal import INJECTION_FAILED, PTRACE_DENIED, Refusal, exited, stopped

CAP_SYS_PTRACE = 1 << 19
SECCOMP_STRICT, SECCOMP_FILTER = "1", "2"
YAMA_ADMIN_ONLY, YAMA_NEVER = 2, 3
WITH_CAPABILITY = "as root with the SYS_PTRACE capability"


def open_memory(pid: int, writable: bool) -> procfs.Memory:
    """The kernel guards /proc/PID/mem by the rules of ptrace, so opening it tests them without tracing."""
    status = procfs.fields(f"/proc/{pid}/status")
    if status["State"][0] in "ZX":
        raise exited(pid)
    if status["State"][0] == "T":
        raise stopped(pid)
    if status["TracerPid"] != "0" or status["State"][0] == "t":
        raise traced(pid, status["TracerPid"])
    if ptrace.own_refusal() != errno.ESRCH:
        raise Refusal(
            PTRACE_DENIED,
            "seccomp",
            "A seccomp profile or sandbox blocks the ptrace system call here.",
            "Allow ptrace in the container's seccomp profile, as the runtime's default profile does.",
        )
    try:
        return procfs.Memory(pid, writable)
    except PermissionError:
        raise denial(pid) from None


def traced(pid: int, tracer: str) -> Refusal:
    who = "a process outside the container" if tracer == "0" else f"process {tracer}"
    return Refusal(
        PTRACE_DENIED, "tracer", f"Process {pid} is already traced by {who}.", "Detach that debugger or tracer first."
    )


def denial(pid: int) -> Refusal:
    """Names the rule behind a refused access, trying them in the kernel's order."""
    theirs, ours = procfs.fields(f"/proc/{pid}/status"), procfs.fields("/proc/self/status")
    scope = _yama_scope()
    capabilities = int(ours["CapEff"], 16)

    def refusal(blocker: str, message: str, hint: str) -> Refusal:
        return Refusal(PTRACE_DENIED, blocker, message, hint)

    if scope >= YAMA_NEVER:
        return refusal(
            "yama",
            "Yama forbids all tracing on this host (kernel.yama.ptrace_scope is 3).",
            "Start the service with `python -m debugpy --listen`; the setting cannot be lowered without a reboot.",
        )
    if not capabilities & CAP_SYS_PTRACE:
        for kind in "Uid", "Gid":
            own = ours[kind].split()[0]
            other = next((value for value in theirs[kind].split()[:3] if value != own), None)
            if other:
                return refusal(
                    "uid",
                    f"Process {pid} has {kind.lower()} {other}, and podbreak has {own}.",
                    f"Attach as that user and group, or {WITH_CAPABILITY}.",
                )
        # The files of a process that is not dumpable belong to root.
        if os.stat(f"/proc/{pid}/mem").st_uid != os.geteuid():
            return refusal(
                "not_dumpable",
                f"Process {pid} is not dumpable, as after changing its user (gunicorn --user).",
                f"Attach {WITH_CAPABILITY}, or start the container as that user.",
            )
        if int(theirs["CapPrm"], 16) & ~capabilities:
            return refusal(
                "capabilities", f"Process {pid} has capabilities that podbreak lacks.", f"Attach {WITH_CAPABILITY}."
            )
        if scope and _may_read(pid):  # Yama guards attaching alone; the other rules guard reading too
            opt_in = ", or call prctl(PR_SET_PTRACER, PR_SET_PTRACER_ANY) in the app"
            return refusal(
                "yama",
                f"Yama restricts tracing on this host (kernel.yama.ptrace_scope is {scope}).",
                f"Attach {WITH_CAPABILITY}{opt_in if scope < YAMA_ADMIN_ONLY else ''}.",
            )
        if os.geteuid() == 0 and not _may_read(pid):
            return refusal(
                "not_dumpable",
                f"Process {pid} is not dumpable, or a security module hides it.",
                f"Attach {WITH_CAPABILITY}.",
            )
    elif not os.access(f"/proc/{pid}/mem", os.R_OK, effective_ids=True):
        return refusal(
            "uid",
            f"The memory of process {pid} belongs to another user.",
            "Attach as root with the DAC_OVERRIDE capability as well as SYS_PTRACE.",
        )
    return refusal(
        "security_module",
        f"A security module such as AppArmor or SELinux forbids tracing process {pid}.",
        "Allow ptrace in the container's AppArmor profile or SELinux policy.",
    )


def refuse_hardening(pid: int, status: dict[str, str]) -> None:
    """Refuses a thread whose own protections could kill the process for what we would make it do."""
    if "shstk" in status.get("x86_Thread_features", ""):
        raise shadow_stack(pid)
    mode = status.get("Seccomp")
    if mode == SECCOMP_STRICT or (mode == SECCOMP_FILTER and _filter_count(status) > _ordinary_filter_count(pid)):
        raise Refusal(
            INJECTION_FAILED,
            "target_seccomp",
            f"Process {pid} has a seccomp filter of its own, which might kill it for starting a thread.",
            "Run the service without that filter, or start it with `python -m debugpy --listen`.",
        )


def shadow_stack(pid: int) -> Refusal:
    return Refusal(
        INJECTION_FAILED,
        "shadow_stack",
        f"Process {pid} runs with a hardware shadow stack, which would take the injection for an attack.",
        "Remove the shadow stack setting from the service's GLIBC_TUNABLES.",
    )


def _filter_count(status: dict[str, str]) -> int:
    """Before Linux 5.9 only the presence of filters is shown."""
    return int(status.get("Seccomp_filters", status.get("Seccomp") == SECCOMP_FILTER))


def _ordinary_filter_count(pid: int) -> int:
    """How many seccomp filters are taken to be harmless, since a filter's rules cannot be read.

    That is as many as the injector itself runs under, or the one that a runtime gives another container.
    """
    other_container = os.readlink(f"/proc/{pid}/ns/mnt") != os.readlink("/proc/self/ns/mnt")
    return max(_filter_count(procfs.fields("/proc/self/status")), other_container)


def _may_read(pid: int) -> bool:
    try:
        os.readlink(f"/proc/{pid}/exe")
    except PermissionError:
        return False
    return True


def _yama_scope() -> int:
    try:
        return int(procfs.read("/proc/sys/kernel/yama/ptrace_scope"))
    except OSError:
        return 0
