/** Checks a core file by its ELF headers, before any reader is fetched. */
import { open } from "node:fs/promises";
import { messageOf, PodbreakError } from "../../errors.js";

const ELF_64_LITTLE_ENDIAN = Buffer.from("\x7fELF\x02\x01", "latin1");
const [HEADER_BYTES, SEGMENT_BYTES] = [64, 56];
const [ET_CORE, PT_NOTE, NT_PRSTATUS] = [4, 4, 1];
/** In the ELF header: the file's type, its CPU, and the place and number of its segments' headers. */
const [FILE_TYPE_AT, CPU_AT, TABLE_AT, COUNT_AT] = [16, 18, 32, 56];
const CPUS: Readonly<Record<number, string>> = { 62: "x64", 183: "arm64" };
/** In an NT_PRSTATUS note: its type, the signal and the thread's id. */
const [TYPE_AT, SIGNAL_AT, THREAD_AT] = [8, 32, 52];
const SEARCHED_NOTE_BYTES = 4096;

export interface CoreHeader {
  /** As in `process.arch`. */
  cpu: string | undefined;
  /** The first thread, which is the one that got the signal if there was one. */
  thread: number;
  signal: number;
}

export async function readHeader(path: string): Promise<CoreHeader> {
  await using file = await open(path).catch((cause) => {
    throw new PodbreakError("INVALID_ARGUMENT", `${path} cannot be read: ${messageOf(cause)}`, {
      hint: "Check the path.",
      cause,
    });
  });
  const status = await file.stat();
  const read = async (at: number, length: number) => (await file.read(Buffer.alloc(length), 0, length, at)).buffer;
  const header = status.isFile() ? await read(0, HEADER_BYTES) : Buffer.alloc(HEADER_BYTES);
  if (header.indexOf(ELF_64_LITTLE_ENDIAN) !== 0 || header.readUInt16LE(FILE_TYPE_AT) !== ET_CORE) {
    throw new PodbreakError("BAD_CORE", `${path} is not the core file of a 64-bit Linux process.`, {
      hint: "Unpack it if it is compressed: `coredumpctl dump -o FILE` for systemd's, and `apport-unpack` for Ubuntu's.",
    });
  }
  const [tableAt, count] = [Number(header.readBigUInt64LE(TABLE_AT)), header.readUInt16LE(COUNT_AT)];
  const requireBytes = (needed: number) => {
    if (needed <= status.size) return;
    throw new PodbreakError("BAD_CORE", `${path} is cut short: it has ${status.size} bytes, and needs ${needed}.`, {
      hint: "Copy it again. If it was written so, raise the core size limit (`--ulimit core=-1`), or free some disk.",
    });
  };
  requireBytes(Math.max(HEADER_BYTES, tableAt + count * SEGMENT_BYTES));
  const table = await read(tableAt, count * SEGMENT_BYTES);
  const segments = Array.from({ length: count }, (_, index) => table.subarray(index * SEGMENT_BYTES)).map((each) => ({
    type: each.readUInt32LE(0),
    at: Number(each.readBigUInt64LE(8)),
    length: Number(each.readBigUInt64LE(32)),
  }));
  requireBytes(segments.reduce((most, { at, length }) => Math.max(most, length > 0 ? at + length : 0), 0));
  const notes = await read(segments.find(({ type }) => type === PT_NOTE)?.at ?? status.size, SEARCHED_NOTE_BYTES);
  return { cpu: CPUS[header.readUInt16LE(CPU_AT)], ...firstStatus(notes) };
}

function firstStatus(notes: Buffer): Omit<CoreHeader, "cpu"> {
  if (notes.length < THREAD_AT + 4) return { thread: 0, signal: 0 };
  if (notes.readUInt32LE(TYPE_AT) === NT_PRSTATUS)
    return { thread: notes.readUInt32LE(THREAD_AT), signal: notes.readUInt16LE(SIGNAL_AT) };
  // A note is three 4-byte words, then a name and a body whose lengths are the first two, each padded to 4 bytes.
  const padded = (at: number) => Math.ceil(notes.readUInt32LE(at) / 4) * 4;
  return firstStatus(notes.subarray(12 + padded(0) + padded(4)));
}
