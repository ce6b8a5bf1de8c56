"""arm64. No jump can restore every register here, so the thread goes back through rt_sigreturn."""

from __future__ import annotations

import errno
import struct

from . import launch
from .cpu import StoppedThread, machine_code
from .procfs import Memory
from .ptrace import NT_PRSTATUS, Tracee
from .waits import SystemCall

NT_PRFPREG, NT_ARM_SVE, NT_ARM_GCS = 2, 0x405, 0x410
SP, PC, PSTATE = 31, 32, 33  # in struct user_pt_regs, after x0 to x30
BRANCH_TYPE = 0xC00  # in PSTATE: set, it would demand a landing pad at our entry
SVC = bytes.fromhex("010000d4")  # svc #0
SYS_RESTART_SYSCALL = 128

# struct rt_sigframe: a siginfo, then a ucontext that ends in the registers and a list of records.
STACK_FLAGS_AT, MASK_AT, REGISTERS_AT, RECORDS_AT, RECORDS_SIZE = 152, 168, 312, 592, 4096
KEEP_SIGNAL_STACK = 0x7F  # invalid ss_flags, for which rt_sigreturn leaves the alternate stack as it is
FPSIMD_MAGIC, FPSIMD_SIZE, VECTORS_SIZE = 0x46508001, 528, 512
SVE_MAGIC, SVE_HEADER_SIZE, SVE_PT_REGS_SVE = 0x53564501, 16, 1
END_OF_RECORDS = bytes(16)
GCS_ENABLED = 1

CONSTANTS = {
    "SYS_ppoll": 73,
    "SYS_restart_syscall": SYS_RESTART_SYSCALL,
    "SYS_rt_sigprocmask": 135,
    "SYS_rt_sigreturn": 139,
    "SYS_munmap": 215,
    "SYS_mmap": 222,
    "saved_x0": REGISTERS_AT,
    "saved_pc": REGISTERS_AT + 8 * PC,
}

LISTING = """
                 | // The borrowed thread. x19, sp: the launch block. x20: the frame. x21: 1 to finish a wait.
                 | borrowed_thread:
000080d2         |   mov x0, SIG_BLOCK
61a20191         |   add x1, x19, quiet_mask
3f000094         |   bl set_mask
681e40f900013fd6 |   ldr x8, [x19, __errno_location]; blr x8
f60300aa         |   mov x22, x0
170040b9         |   ldr w23, [x0]
                 |
000080d2         |   mov x0, 0                   // the new thread gets a copy of the block
613240f9         |   ldr x1, [x19, block_size]
620080d2         |   mov x2, PROT_READ_WRITE
430480d2         |   mov x3, MAP_PRIVATE_ANONYMOUS
04008092         |   mov x4, -1
050080d2         |   mov x5, 0
c81b80d2010000d4 |   mov x8, SYS_mmap; svc 0
4003f8b7         |   tbnz x0, 63, go_back
f80300aa         |   mov x24, x0
                 | copy:
212000f1         |   subs x1, x1, 8
626a61f8         |   ldr x2, [x19, x1]
026b21f8         |   str x2, [x24, x1]
a1ffff54         |   b.ne copy
                 |
60820291         |   add x0, x19, thread_attributes
682240f900013fd6 |   ldr x8, [x19, pthread_attr_init]; blr x8
60820291         |   add x0, x19, thread_attributes
0110a0d2         |   mov x1, THREAD_STACK_SIZE
682640f900013fd6 |   ldr x8, [x19, pthread_attr_setstacksize]; blr x8
60820291         |   add x0, x19, thread_attributes
210080d2         |   mov x1, PTHREAD_CREATE_DETACHED
682a40f900013fd6 |   ldr x8, [x19, pthread_attr_setdetachstate]; blr x8
60620291         |   add x0, x19, thread_id
61820291         |   add x1, x19, thread_attributes
82040010         |   adr x2, new_thread
e30318aa         |   mov x3, x24
682e40f900013fd6 |   ldr x8, [x19, pthread_create]; blr x8
60000034         |   cbz w0, go_back
e00318aa         |   mov x0, x24
40000094         |   bl unmap
                 |
                 | go_back:
d70200b9         |   str w23, [x22]              // errno
b50100b5         |   cbnz x21, finish_wait
000080d2         |   mov x0, 0                   // takes the signals that came meanwhile, and says if there were any
010080d2         |   mov x1, 0
62220291         |   add x2, x19, no_time
63c20191         |   add x3, x19, own_mask
040180d2         |   mov x4, SIGSET_SIZE
280980d2010000d4 |   mov x8, SYS_ppoll; svc 0
1f1000b1         |   cmn x0, EINTR
61010054         |   b.ne restore
608647a9         |   ldp x0, x1, [x19, result_if_signalled]  // and pc_if_signalled
811e01f9         |   str x1, [x20, saved_pc]
07000014         |   b set_result
                 | finish_wait:                  // rt_sigreturn would discard the deadline, so the rest is waited here
400080d2         |   mov x0, SIG_SETMASK
61c20191         |   add x1, x19, own_mask
08000094         |   bl set_mask
9f020091         |   mov sp, x20
081080d2010000d4 |   mov x8, SYS_restart_syscall; svc 0
                 | set_result:
809e00f9         |   str x0, [x20, saved_x0]
                 | restore:
9f020091         |   mov sp, x20
681180d2010000d4 |   mov x8, SYS_rt_sigreturn; svc 0
                 |
                 | set_mask:
020080d2         |   mov x2, 0
030180d2         |   mov x3, SIGSET_SIZE
e81080d2010000d4 |   mov x8, SYS_rt_sigprocmask; svc 0
c0035fd6         |   ret
                 |
                 | // The new thread. x0: its copy of the block.
                 | new_thread:
5f2403d5         |   bti c
f37bbea9         |   stp x19, x30, [sp, -32]!
f45701a9         |   stp x20, x21, [sp, 16]
f30300aa         |   mov x19, x0
680240f900013fd6 |   ldr x8, [x19, Py_IsInitialized]; blr x8
20030034         |   cbz w0, finish
680640f900013fd6 |   ldr x8, [x19, PyGILState_Ensure]; blr x8
f403002a         |   mov w20, w0
680a40f900013fd6 |   ldr x8, [x19, PyDict_New]; blr x8
f50300aa         |   mov x21, x0
400100b4         |   cbz x0, release
60820391         |   add x0, x19, source
212080d2         |   mov x1, Py_file_input
e20315aa         |   mov x2, x21
e30315aa         |   mov x3, x21
040080d2         |   mov x4, 0
680e40f900013fd6 |   ldr x8, [x19, PyRun_StringFlags]; blr x8
681240f900013fd6 |   ldr x8, [x19, Py_DecRef]; blr x8        // accepts NULL
                 | release:
681640f900013fd6 |   ldr x8, [x19, PyErr_Clear]; blr x8
e00315aa         |   mov x0, x21
681240f900013fd6 |   ldr x8, [x19, Py_DecRef]; blr x8
e003142a         |   mov w0, w20
681a40f900013fd6 |   ldr x8, [x19, PyGILState_Release]; blr x8
                 | finish:
e00313aa         |   mov x0, x19
f45741a9         |   ldp x20, x21, [sp, 16]
f37bc2a8         |   ldp x19, x30, [sp], 32
                 | unmap:
013040f9         |   ldr x1, [x0, block_size]
e81a80d2010000d4 |   mov x8, SYS_munmap; svc 0
c0035fd6         |   ret
"""


class ArmThread(StoppedThread):
    CODE = machine_code(LISTING)
    MUSL_CANCELLATION_POINT = bytes.fromhex("e50307aa") + SVC  # mov x5, x7
    SYSCALLS = {  # noqa: RUF012
        22: "epoll_pwait",
        25: "fcntl",
        32: "flock",
        63: "read",
        72: "pselect6",
        73: "ppoll",
        95: "waitid",
        98: "futex",
        101: "nanosleep",
        115: "clock_nanosleep",
        SYS_RESTART_SYSCALL: "restart_syscall",
        133: "rt_sigsuspend",
        137: "rt_sigtimedwait",
        188: "msgrcv",
        202: "accept",
        207: "recvfrom",
        212: "recvmsg",
        242: "accept4",
        260: "wait4",
    }

    def __init__(self, tracee: Tracee, memory: Memory, asleep_in: SystemCall | None) -> None:
        self._tracee, self._memory = tracee, memory
        self._registers = registers = list(struct.unpack("<34Q", tracee.read_registers(NT_PRSTATUS)))
        self.pc, self.sp = registers[PC], registers[SP]
        # By the time of the stop the kernel has forgotten the call: it has wound the thread back to make it again, or
        # put EINTR over its first argument. So a call is known only if the thread was seen asleep in it.
        self.call, self.aborted, self.running = None, False, True
        if asleep_in and asleep_in.sp == self.sp and asleep_in.arguments[1:] == registers[1:6]:
            self.aborted = self.pc == asleep_in.next_pc and registers[0] == -errno.EINTR % 2**64
            if self.aborted or self.pc == asleep_in.next_pc - len(SVC):
                self.call, self.running = asleep_in, False

    def repeat(self, call: SystemCall) -> None:
        self._registers[:6] = call.arguments
        self._registers[PC] = self.pc = call.next_pc - len(SVC)
        self.aborted = False

    def save(self) -> None:
        self._tracee.write_registers(NT_PRSTATUS, launch.words(*self._registers))

    def obstacle(self) -> str | None:
        if int.from_bytes(self._optional(NT_ARM_GCS)[:8], "little") & GCS_ENABLED:
            return "shadow_stack"
        if self.running and self._memory.read(self.pc, len(SVC)) == SVC:
            return "unknown_call"
        return "long_vectors" if len(self._records()) > RECORDS_SIZE else None

    def divert(self, entry: int, values: dict[str, int], source: bytes) -> None:
        call, back = self.call, list(self._registers)
        signalled = {
            "result_if_signalled": -errno.EINTR if call else back[0],
            "pc_if_signalled": call.next_pc if call else self.pc,
        }
        finish_wait = False
        if call and not self.aborted and call.deadline_is_in_kernel():
            finish_wait, back[PC] = True, call.next_pc
        if entry <= self.pc < entry + len(self.CODE):  # still in an earlier injection's wait, whose frame is reused
            frame = b""
        else:
            frame = self._frame(back, values["own_mask"])
        frame_at = (self.sp - len(frame)) & ~15
        block = launch.block({**values, **signalled}, source)
        block_at = frame_at - len(block)
        self._memory.write(block_at, block + frame)

        self._registers[19:22] = block_at, frame_at, finish_wait
        self._registers[SP:] = block_at, entry, back[PSTATE] & ~BRANCH_TYPE
        self.save()

    def _frame(self, registers: list[int], mask: int) -> bytes:
        frame = bytearray(RECORDS_AT)
        struct.pack_into("<I", frame, STACK_FLAGS_AT, KEEP_SIGNAL_STACK)
        struct.pack_into("<Q", frame, MASK_AT, mask)
        struct.pack_into("<34Q", frame, REGISTERS_AT, *registers)
        return bytes(frame) + self._records().ljust(RECORDS_SIZE, b"\0")

    def _records(self) -> bytes:
        simd = self._tracee.read_registers(NT_PRFPREG)  # the vectors, then fpsr and fpcr
        records = struct.pack("<II", FPSIMD_MAGIC, FPSIMD_SIZE) + simd[VECTORS_SIZE:][:8] + simd[:VECTORS_SIZE]
        sve = self._optional(NT_ARM_SVE) if self.running else b""  # a system call need not keep the wide registers
        if sve:
            length, flags = struct.unpack_from("<8xH2xH", sve)
            if flags & SVE_PT_REGS_SVE:
                state = sve[SVE_HEADER_SIZE:][: 32 * length + 17 * length // 8]  # z0 to z31, p0 to p15, ffr
                state += bytes(-len(state) % 16)
                records += struct.pack("<IIH6x", SVE_MAGIC, SVE_HEADER_SIZE + len(state), length) + state
        return records + END_OF_RECORDS

    def _optional(self, kind: int) -> bytes:
        """A register set that this CPU or kernel may lack."""
        try:
            return self._tracee.read_registers(kind)
        except OSError as error:
            if error.errno not in (errno.EINVAL, errno.ENODEV):
                raise
            return b""
