import { PodbreakError } from "../errors.js";
import { GrowableBuffer } from "../growable-buffer.js";
import { LineSplitter } from "../line-splitter.js";

/** A frame is a kind (1 byte), a call or channel id (4), a payload length (4), and the payload. */
export const Kind = {
  /** JSON: a method and its parameters. */
  call: 1,
  /** JSON: a result or an error. */
  reply: 2,
  data: 3,
  /** The sender will write no more on the channel. */
  end: 4,
  /** How many bytes of a channel were consumed (4 bytes). */
  ack: 5,
  close: 6,
  /** Renews the lease. The relay echoes it. */
  ping: 7,
  /** Has the relay keep what comes for a channel until a call has joined it to a socket. */
  expect: 8,
} as const;

export interface LinkFrame {
  kind: number;
  id: number;
  payload: Buffer;
}

const HEADER_BYTES = 9;
export const MAX_FRAME_BYTES = 16 * 1024 * 1024;

export function encodeFrame(kind: number, id: number, payload: Buffer = Buffer.alloc(0)): Buffer {
  const header = Buffer.alloc(HEADER_BYTES);
  header.writeUInt8(kind, 0);
  header.writeUInt32BE(id, 1);
  header.writeUInt32BE(payload.length, 5);
  return Buffer.concat([header, payload]);
}

export class FrameDecoder {
  private readonly partial = new GrowableBuffer();

  /** Throws on a frame that no relay would send, before any of its payload is kept. */
  *push(chunk: Buffer): Generator<LinkFrame> {
    for (let rest = chunk; rest.length > 0; ) {
      const piece = rest.subarray(0, sizeOfNext(this.partial.bytes) - this.partial.size);
      this.partial.add(piece);
      rest = rest.subarray(piece.length);
      if (this.partial.size < sizeOfNext(this.partial.bytes)) continue;
      const frame = this.partial.take();
      yield { kind: frame.readUInt8(0), id: frame.readUInt32BE(1), payload: frame.subarray(HEADER_BYTES) };
    }
  }
}

/** Splits an agent's stream into its messages, which are lines. Throws on one that is larger than a frame may be. */
export class LineDecoder extends LineSplitter {
  constructor() {
    super({ maxBytes: MAX_FRAME_BYTES, tooLong: oversized });
  }
}

/** How many bytes the frame needs: those of a header until that is complete, then those of the whole frame. */
function sizeOfNext(bytes: Buffer): number {
  if (bytes.length < HEADER_BYTES) return HEADER_BYTES;
  const [kind, length] = [bytes.readUInt8(0), bytes.readUInt32BE(5)];
  if (kind < Kind.call || kind > Kind.expect) throw malformed(`a frame of unknown kind ${kind}`);
  if (length > MAX_FRAME_BYTES) throw oversized(length);
  return HEADER_BYTES + length;
}

export function malformed(what: string, cause?: unknown): PodbreakError {
  return new PodbreakError("RUNTIME_UNREACHABLE", `The target sent ${what}.`, {
    hint: "Something else in the container may be writing to podbreak's stream.",
    cause,
  });
}

export function oversized(bytes: number): PodbreakError {
  return new PodbreakError(
    "LIMIT_EXCEEDED",
    `The target sent a message of ${bytes} bytes; the limit is ${MAX_FRAME_BYTES}.`,
    {
      hint: "Ask for less at once.",
    },
  );
}
