"""x86_64. The thread restores its own registers, with no rt_sigreturn: that would discard a timed wait's deadline."""

from __future__ import annotations

import errno
import struct

from . import launch
from .cpu import StoppedThread, machine_code
from .procfs import Memory
from .ptrace import NT_PRSTATUS, Tracee
from .waits import SystemCall

NT_X86_XSTATE = 0x202
#: struct user_regs_struct.
REGISTERS = """r15 r14 r13 r12 rbp rbx r11 r10 r9 r8 rax rcx rdx rsi rdi orig_rax rip cs eflags rsp ss
    fs_base gs_base ds es fs gs""".split()
ARGUMENTS = "rdi rsi rdx r10 r8 r9".split()
#: The way back, in the order that the code pops it.
FRAME = "rbx rbp r12 r13 r14 r15 rcx rdx rsi rdi r8 r9 r10 r11 rax eflags rip".split()
NO_SYSCALL = -1
SYSCALL_LENGTH = 2
DIRECTION_FLAG = 0x400
RED_ZONE = 128
XSAVE_ALIGNMENT = 64
FXSAVE_SIZE = 512
#: This bit is set in the address of the saved registers if the CPU has no xsave. fxsave's alignment leaves it free.
NO_XSAVE = 16
# The kernel's private results for a call that is to be restarted.
ERESTARTSYS, ERESTARTNOINTR, ERESTARTNOHAND, ERESTART_RESTARTBLOCK = -512, -513, -514, -516
SYS_RESTART_SYSCALL = 219

CONSTANTS = {
    "SYS_mmap": 9,
    "SYS_munmap": 11,
    "SYS_rt_sigprocmask": 14,
    "SYS_ppoll": 271,
    "RED_ZONE": RED_ZONE,
    "NO_XSAVE": NO_XSAVE,
    "saved_rax": 8 * FRAME.index("rax"),
    "saved_rip": 8 * FRAME.index("rip"),
}

LISTING = """
               | # The borrowed thread. rbx and rsp: the launch block. r12: room for xsave. rbp: the frame.
               | borrowed_thread:
490fae0424     |   fxsave64 [r12]
41f6c410       |   test r12b, NO_XSAVE
750b           |   jnz saved
83c8ff         |   or eax, -1                  # every register that the CPU has
83caff         |   or edx, -1
490fae2424     |   xsave64 [r12]
               | saved:
6a0e           |   push SYS_rt_sigprocmask
58             |   pop rax
31ff           |   xor edi, edi                # SIG_BLOCK
488d7368       |   lea rsi, [rbx + quiet_mask]
31d2           |   xor edx, edx
448d5208       |   lea r10d, [rdx + SIGSET_SIZE]
0f05           |   syscall
ff5338         |   call [rbx + __errno_location]
4989c5         |   mov r13, rax
448b30         |   mov r14d, [rax]
               |
6a09           |   push SYS_mmap               # the new thread gets a copy of the block
58             |   pop rax
31ff           |   xor edi, edi
488b7360       |   mov rsi, [rbx + block_size]
8d5703         |   lea edx, [rdi + PROT_READ_WRITE]
448d5722       |   lea r10d, [rdi + MAP_PRIVATE_ANONYMOUS]
4983c8ff       |   or r8, -1
4531c9         |   xor r9d, r9d
0f05           |   syscall
4885c0         |   test rax, rax
785d           |   js go_back
4989c7         |   mov r15, rax
4889f1         |   mov rcx, rsi
4889c7         |   mov rdi, rax
4889de         |   mov rsi, rbx
f3a4           |   rep movsb
               |
488dbba0000000 |   lea rdi, [rbx + thread_attributes]
ff5340         |   call [rbx + pthread_attr_init]
488dbba0000000 |   lea rdi, [rbx + thread_attributes]
be00008000     |   mov esi, THREAD_STACK_SIZE
ff5348         |   call [rbx + pthread_attr_setstacksize]
488dbba0000000 |   lea rdi, [rbx + thread_attributes]
be01000000     |   mov esi, PTHREAD_CREATE_DETACHED
ff5350         |   call [rbx + pthread_attr_setdetachstate]
488dbb98000000 |   lea rdi, [rbx + thread_id]
488db3a0000000 |   lea rsi, [rbx + thread_attributes]
488d158d000000 |   lea rdx, [rip + new_thread]
4c89f9         |   mov rcx, r15
ff5358         |   call [rbx + pthread_create]
85c0           |   test eax, eax
7408           |   jz go_back
4c89ff         |   mov rdi, r15
e8d1000000     |   call unmap
               |
               | go_back:
45897500       |   mov [r13], r14d             # errno
b80f010000     |   mov eax, SYS_ppoll          # takes the signals that came meanwhile, and says if there were any
31ff           |   xor edi, edi
31f6           |   xor esi, esi
488d9388000000 |   lea rdx, [rbx + no_time]
4c8d5370       |   lea r10, [rbx + own_mask]
448d4708       |   lea r8d, [rdi + SIGSET_SIZE]
0f05           |   syscall
83f8fc         |   cmp eax, -EINTR
7512           |   jne restore
ff7378         |   push [rbx + result_if_signalled]
8f4570         |   pop [rbp + saved_rax]
ffb380000000   |   push [rbx + pc_if_signalled]
8f8580000000   |   pop [rbp + saved_rip]
               | restore:
6a0e           |   push SYS_rt_sigprocmask
58             |   pop rax
bf02000000     |   mov edi, SIG_SETMASK
4c89d6         |   mov rsi, r10
31d2           |   xor edx, edx
4d89c2         |   mov r10, r8
0f05           |   syscall
490fae0c24     |   fxrstor64 [r12]
41f6c410       |   test r12b, NO_XSAVE
750b           |   jnz restored
83c8ff         |   or eax, -1
83caff         |   or edx, -1
490fae2c24     |   xrstor64 [r12]
               | restored:
4889ec         |   mov rsp, rbp
5b5d415c415d   |   pop rbx; pop rbp; pop r12; pop r13
415e415f595a   |   pop r14; pop r15; pop rcx; pop rdx
5e5f41584159   |   pop rsi; pop rdi; pop r8; pop r9
415a415b589d   |   pop r10; pop r11; pop rax; popfq
c28000         |   ret RED_ZONE
               |
               | # The new thread. rdi: its copy of the block.
               | new_thread:
f30f1efa       |   endbr64
53554154       |   push rbx; push rbp; push r12
4889fb         |   mov rbx, rdi
ff13           |   call [rbx + Py_IsInitialized]
85c0           |   test eax, eax
743e           |   jz finish
ff5308         |   call [rbx + PyGILState_Ensure]
4189c4         |   mov r12d, eax
ff5310         |   call [rbx + PyDict_New]
4889c5         |   mov rbp, rax
4885c0         |   test rax, rax
741e           |   jz release
488dbbe0000000 |   lea rdi, [rbx + source]
be01010000     |   mov esi, Py_file_input
4889c2         |   mov rdx, rax
4889c1         |   mov rcx, rax
4531c0         |   xor r8d, r8d
ff5318         |   call [rbx + PyRun_StringFlags]
4889c7         |   mov rdi, rax
ff5320         |   call [rbx + Py_DecRef]      # accepts NULL
               | release:
ff5328         |   call [rbx + PyErr_Clear]
4889ef         |   mov rdi, rbp
ff5320         |   call [rbx + Py_DecRef]
4489e7         |   mov edi, r12d
ff5330         |   call [rbx + PyGILState_Release]
               | finish:
4889df         |   mov rdi, rbx
415c5d5b       |   pop r12; pop rbp; pop rbx
               | unmap:
488b7760       |   mov rsi, [rdi + block_size]
6a0b           |   push SYS_munmap
58             |   pop rax
0f05           |   syscall
c3             |   ret
"""


class X86Thread(StoppedThread):
    CODE = machine_code(LISTING)
    MUSL_CANCELLATION_POINT = bytes.fromhex("4c895c2408 0f05")  # mov [rsp + 8], r11; syscall
    SYSCALLS = {  # noqa: RUF012
        0: "read",
        7: "poll",
        23: "select",
        34: "pause",
        35: "nanosleep",
        43: "accept",
        45: "recvfrom",
        47: "recvmsg",
        61: "wait4",
        70: "msgrcv",
        72: "fcntl",
        73: "flock",
        128: "rt_sigtimedwait",
        130: "rt_sigsuspend",
        202: "futex",
        SYS_RESTART_SYSCALL: "restart_syscall",
        230: "clock_nanosleep",
        232: "epoll_wait",
        247: "waitid",
        270: "pselect6",
        271: "ppoll",
        281: "epoll_pwait",
        288: "accept4",
    }

    def __init__(self, tracee: Tracee, memory: Memory, asleep_in: SystemCall | None) -> None:
        self._tracee, self._memory = tracee, memory
        values = struct.unpack(f"<{len(REGISTERS)}q", tracee.read_registers(NT_PRSTATUS))
        self._registers = registers = dict(zip(REGISTERS, values))
        self.pc, self.sp = registers["rip"], registers["rsp"]
        number, result = registers["orig_rax"], registers["rax"]
        self.running = number == NO_SYSCALL
        self.aborted = result == -errno.EINTR
        self.call = None
        restarts = result in (ERESTARTSYS, ERESTARTNOINTR, ERESTARTNOHAND, ERESTART_RESTARTBLOCK)
        if not self.running and (self.aborted or restarts):
            arguments = [registers[name] for name in ARGUMENTS]
            self.call = SystemCall(self.SYSCALLS.get(number, str(number)), arguments, self.sp, self.pc)

    def repeat(self, call: SystemCall) -> None:
        self._registers.update(zip(ARGUMENTS, call.arguments), rax=ERESTARTNOHAND)
        self.aborted = False

    def save(self) -> None:
        self._tracee.write_registers(NT_PRSTATUS, launch.words(*self._registers.values()))

    def divert(self, entry: int, values: dict[str, int], source: bytes) -> None:
        back = dict(self._registers)
        signalled = {"result_if_signalled": -errno.EINTR if self.call else back["rax"], "pc_if_signalled": self.pc}
        if self.call and not self.aborted:  # what the kernel would do on its way out
            back["rax"] = SYS_RESTART_SYSCALL if back["rax"] == ERESTART_RESTARTBLOCK else back["orig_rax"]
            back["rip"] -= SYSCALL_LENGTH

        frame = launch.words(*(back[name] for name in FRAME))
        frame_at = self.sp - RED_ZONE - len(frame)
        xsave_at = self._save_area_below(frame_at)
        block = launch.block({**values, **signalled}, source)
        block_at = xsave_at - len(block)
        self._memory.write(block_at, block + bytes(frame_at - xsave_at) + frame)  # xsave needs a zeroed header

        self._registers.update(rip=entry, rsp=block_at, rbx=block_at, r12=xsave_at, rbp=frame_at, orig_rax=NO_SYSCALL)
        self._registers["eflags"] &= ~DIRECTION_FLAG
        self.save()

    def _save_area_below(self, end: int) -> int:
        try:
            # The kernel sizes this register set by CPUID, for every feature that xsave can store.
            return (end - len(self._tracee.read_registers(NT_X86_XSTATE))) & -XSAVE_ALIGNMENT
        except OSError as error:
            if error.errno != errno.ENODEV:
                raise
            return ((end - FXSAVE_SIZE - NO_XSAVE) & -XSAVE_ALIGNMENT) + NO_XSAVE
