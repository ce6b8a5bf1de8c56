"""Loaded ELF objects, read from the process's memory, so that a deleted or replaced file makes no difference."""

from __future__ import annotations

import errno
import struct

from .procfs import Mapping, Memory

ELF64_LITTLE_ENDIAN = b"\x7fELF\x02\x01"
HEADER = struct.Struct("<6s26xQ16xH")  # e_ident, e_phoff, e_phnum
SEGMENT = struct.Struct("<IIQQ16xQ8x")  # p_type, p_flags, p_offset, p_vaddr, p_memsz
SYMBOL = struct.Struct("<I2xHQ8x")  # st_name, st_shndx, st_value
PT_LOAD, PT_DYNAMIC, PF_X = 1, 2, 1
DT_NULL, DT_HASH, DT_STRTAB, DT_SYMTAB, DT_GNU_HASH = 0, 4, 5, 6, 0x6FFFFEF5

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator


class LoadedObject:
    """A program or shared library. Raises ValueError if `first` does not map the start of one."""

    def __init__(self, memory: Memory, first: Mapping, executable: list[Mapping]) -> None:
        self.path = first.path
        self._memory = memory
        magic, table, count = HEADER.unpack(memory.read(first.start, HEADER.size))
        if magic != ELF64_LITTLE_ENDIAN:
            raise ValueError("not a 64-bit ELF file")
        segments = list(SEGMENT.iter_unpack(memory.read(first.start + table, count * SEGMENT.size)))
        lowest, its_offset = min((at, offset) for kind, _, offset, at, _ in segments if kind == PT_LOAD)
        self._bias: int = first.start - (lowest - its_offset)

        #: The addresses of its instructions.
        self.text: list[range] = []
        self._tables: dict[int, int] = {}
        for kind, flags, _, at, size in segments:
            if kind == PT_LOAD and flags & PF_X:
                self.text.append(range(self._bias + at, self._bias + at + size))
        if not self.text or not all(any(m.start < text.stop <= m.end for m in executable) for text in self.text):
            raise ValueError("mapped as data, or still being loaded")
        for kind, _, _, at, size in segments:
            if kind == PT_DYNAMIC:
                for tag, value in struct.iter_unpack("<QQ", memory.read(self._bias + at, size - size % 16)):
                    if tag == DT_NULL:
                        break
                    # glibc relocates these entries in place, and musl does not.
                    self._tables[tag] = value if value >= first.start else self._bias + value

    def runs(self, address: int) -> bool:
        return any(address in text for text in self.text)

    def find(self, name: str) -> int | None:
        """The address of a symbol that this object defines and exports."""
        wanted = name.encode() + b"\0"
        for index in self._candidates(wanted[:-1]):
            entry = self._memory.read(self._tables[DT_SYMTAB] + index * SYMBOL.size, SYMBOL.size)
            name_offset, section, value = SYMBOL.unpack(entry)
            if section and self._memory.read(self._tables[DT_STRTAB] + name_offset, len(wanted)) == wanted:
                return self._bias + int(value)
        return None

    def _candidates(self, name: bytes) -> Iterator[int]:
        if DT_GNU_HASH in self._tables:
            yield from self._gnu_chain(self._tables[DT_GNU_HASH], name)
        elif DT_HASH in self._tables:
            yield from self._sysv_chain(self._tables[DT_HASH], name)

    def _gnu_chain(self, table: int, name: bytes) -> Iterator[int]:
        digest = 5381
        for byte in name:
            digest = (digest * 33 + byte) & 0xFFFFFFFF
        bucket_count, first_hashed, bloom_words = struct.unpack("<III", self._memory.read(table, 12))
        buckets = table + 16 + 8 * bloom_words
        chains = buckets + 4 * (bucket_count - first_hashed)
        index = self._memory.read_int(buckets + 4 * (digest % bucket_count), 4)
        while index:
            entry = self._memory.read_int(chains + 4 * index, 4)  # the symbol's hash; bit 0 ends the chain
            if entry | 1 == digest | 1:
                yield index
            index = 0 if entry & 1 else index + 1

    def _sysv_chain(self, table: int, name: bytes) -> Iterator[int]:
        digest = 0
        for byte in name:
            digest = (digest << 4) + byte
            digest = (digest ^ (digest >> 24) & 0xF0) & 0x0FFFFFFF
        bucket_count = self._memory.read_int(table, 4)
        index = self._memory.read_int(table + 8 + 4 * (digest % bucket_count), 4)
        while index:
            yield index
            index = self._memory.read_int(table + 8 + 4 * (bucket_count + index), 4)


def loaded_objects(memory: Memory, mappings: list[Mapping]) -> Iterator[LoadedObject]:
    """Only files that hold code are read: reading a mapped device could have an effect."""
    executable: dict[tuple[str, str], list[Mapping]] = {}
    for mapping in mappings:
        if mapping.file and mapping.permissions == "r-xp":
            executable.setdefault(mapping.file, []).append(mapping)
    for mapping in mappings:
        if mapping.offset == 0 and mapping.file and mapping.file in executable:
            try:
                yield LoadedObject(memory, mapping, executable[mapping.file])
            except ValueError:
                continue
            except OSError as error:
                if error.errno != errno.EIO:  # unloaded since the mappings were listed
                    raise
