import { PodbreakError } from "../errors.js";

export const MAX_HEADER_BYTES = 1024;
export const MAX_BODY_BYTES = 16 * 1024 * 1024;

const HEADER_START = "content-length:";
const HEADER_END = "\r\n\r\n";
/** The length comes first, and once. HTTP opens with a method, so no request that a browser can send gets past this. */
const HEADER = /^content-length: *(\d{1,15}) *(?:\r\n(?!content-length:)[\w-]+:[ -~]*)*$/i;

export function encodeFrame(message: object): Buffer {
  const body = Buffer.from(JSON.stringify(message));
  return Buffer.concat([Buffer.from(`Content-Length: ${body.length}${HEADER_END}`), body]);
}

export function notDap(what: string, cause?: unknown): PodbreakError {
  return new PodbreakError("INVALID_ARGUMENT", `The other end does not speak the Debug Adapter Protocol: ${what}.`, {
    hint: "Check that the port is a debugger's.",
    cause,
  });
}

/** Cuts a byte stream into DAP messages. It fails on the first byte that cannot be DAP, and never resynchronises. */
export class FrameReader {
  private chunks: Buffer[] = [];
  private size = 0;
  /** The length of the body that is being read. It is undefined until the header is complete. */
  private length: number | undefined;

  constructor(private readonly maxBodyBytes = MAX_BODY_BYTES) {}

  /** Yields the JSON of each message that the chunk completes. */
  *read(chunk: Buffer): Generator<unknown> {
    this.chunks.push(chunk);
    this.size += chunk.length;
    for (;;) {
      this.length ??= this.takeHeader();
      if (this.length === undefined || this.size < this.length) return;
      const body = this.take(this.length);
      this.length = undefined;
      yield parseBody(body);
    }
  }

  private takeHeader(): number | undefined {
    const text = this.joined().toString("latin1", 0, MAX_HEADER_BYTES);
    if (!HEADER_START.startsWith(text.slice(0, HEADER_START.length).toLowerCase()))
      throw notDap("no Content-Length comes first");
    const end = text.indexOf(HEADER_END);
    if (end < 0) {
      if (text.length === MAX_HEADER_BYTES) throw notDap("its header does not end");
      return undefined;
    }
    const digits = HEADER.exec(text.slice(0, end))?.[1];
    if (digits === undefined) throw notDap("its header is malformed");
    if (Number(digits) > this.maxBodyBytes) {
      throw new PodbreakError("LIMIT_EXCEEDED", `A DAP message of ${digits} bytes is over ${this.maxBodyBytes}.`, {
        hint: "Ask for less at a time.",
      });
    }
    this.take(end + HEADER_END.length);
    return Number(digits);
  }

  private take(count: number): Buffer {
    const all = this.joined();
    this.chunks = [all.subarray(count)];
    this.size -= count;
    return all.subarray(0, count);
  }

  private joined(): Buffer {
    const [only, second] = this.chunks;
    const all = only && !second ? only : Buffer.concat(this.chunks);
    this.chunks = [all];
    return all;
  }
}

function parseBody(body: Buffer): unknown {
  try {
    return JSON.parse(body.toString());
  } catch (cause) {
    throw notDap("a body is not JSON", cause);
  }
}
