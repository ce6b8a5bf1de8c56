"""Which CPU a process really runs on."""

from __future__ import annotations

import os

from . import procfs
from .refusal import UNSUPPORTED_PYTHON, Refusal

TYPE_CHECKING = False
if TYPE_CHECKING:
    from .cpu import StoppedThread

EMULATORS = ("qemu-", "buildkit-qemu-", "rosetta", "FEX", "box64")


def native_cpu() -> type[StoppedThread]:
    # qemu-user leaves itself out of /proc/self/maps, but not out of the thread's own file.
    _refuse_emulator("This container", procfs.mappings(f"self/task/{os.getpid()}"))
    name = os.uname().machine
    if name == "x86_64":
        from .x86_64 import X86Thread

        return X86Thread
    if name == "aarch64":
        from .arm64 import ArmThread

        return ArmThread
    raise _unknown_cpu(f"The injector has no code for the {name} CPU.")


def refuse_foreign(pid: int, mappings: list[procfs.Mapping]) -> None:
    """Refuses a process that does not run the kernel's own 64-bit instruction set."""
    _refuse_emulator(f"Process {pid}", mappings)
    if all(mapping.end <= 1 << 32 for mapping in mappings):
        raise _unknown_cpu(f"Process {pid} is a 32-bit program.")


def _refuse_emulator(subject: str, mappings: list[procfs.Mapping]) -> None:
    for mapping in mappings:
        name = mapping.path.rpartition("/")[2]
        if "x" in mapping.permissions and name.startswith(EMULATORS) and ".so" not in name:
            raise Refusal(
                UNSUPPORTED_PYTHON,
                "emulation",
                f"{subject} runs under {name}, where ptrace cannot reach the emulated program.",
                "Use an image built for the host's CPU: drop `--platform` or Compose's `platform:`.",
            )


def _unknown_cpu(message: str) -> Refusal:
    return Refusal(
        UNSUPPORTED_PYTHON, "cpu", message, "Use an x86_64 or arm64 image, or start with `python -m debugpy --listen`."
    )
