"""Runs py-spy on a worker, as whichever user may trace that. The program is only ever in memory."""

from __future__ import annotations

import _thread
import os
import zlib
from binascii import a2b_base64, b2a_base64

import podbreak_injector

from .. import memory, procfs, ptrace, threads
from ..errors import RelayError, exited
from . import process

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ..protocol import RunSpyResult

PROGRAM_BYTES = 8 << 20
# What one py-spy may allocate. With native frames it loads the symbols of each library on a stack.
DATA_BYTES = 16 << 20
NATIVE_DATA_BYTES = 96 << 20
PIECE_BYTES = 64 * 1024

_lock = _thread.allocate_lock()
_program: list[int] = []  # its descriptor, once the first piece has come


def check(pid: int, is_native: bool) -> str:
    needed = _data_bytes(is_native) + (PROGRAM_BYTES if not _program else 0)
    threads.require_headroom(pid, reserve=False)
    memory.require_headroom(pid, reserve=False, size=needed)
    ptrace.as_tracer(pid, lambda: podbreak_injector.check_reading(pid), needed)
    return os.uname().machine


def load(offset: int, piece: str) -> None:
    with _lock:
        if not _program:
            _program.append(process.new_file(is_program=True))
    os.pwrite(_program[0], zlib.decompress(a2b_base64(piece)), offset)


def run(pid: int, arguments: list[str], is_native: bool, timeout: int) -> RunSpyResult:
    size = _data_bytes(is_native)
    threads.require_headroom(pid, reserve=False)
    running = process.Run(ptrace.user_for(pid), size, timeout)
    try:
        with memory.SetAside(pid, size):
            remarks, seconds = running.finish(_program[0], arguments)
        packer = zlib.compressobj(1)
        pieces = [packer.compress(piece) for piece in iter(lambda: os.read(running.output, PIECE_BYTES), b"")]
    except RelayError:
        if procfs.is_ending(pid):
            raise exited(pid) from None
        raise
    finally:
        running.close()
    output = b2a_base64(b"".join([*pieces, packer.flush()]), newline=False).decode()
    return {"output": output, "remarks": remarks, "cpu_seconds": seconds}


def _data_bytes(is_native: bool) -> int:
    return NATIVE_DATA_BYTES if is_native else DATA_BYTES
