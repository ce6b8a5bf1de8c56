import { Duplex } from "node:stream";
import { Kind, type LinkFrame, malformed } from "./frames.js";

/** Bytes that may be sent and not yet acknowledged. The relay uses the same figure. */
export const WINDOW = 512 * 1024;
const CHUNK = 64 * 1024;

/** One socket in the container, as a stream. A slow reader holds up only its own channel. */
export class Channel extends Duplex {
  private credit = WINDOW;
  private unacknowledged = 0;
  private blockedWrite: (() => void) | undefined;
  private endedRemotely = false;
  private closedRemotely = false;

  constructor(
    readonly id: number,
    private readonly send: (kind: number, payload?: Buffer) => void,
    /** What the relay last wrote to stderr. */
    readonly diagnostics: () => string,
  ) {
    super();
  }

  receive({ kind, payload }: LinkFrame): void {
    if (kind === Kind.data) {
      if (this.endedRemotely) throw malformed("data after the end of a channel");
      this.unacknowledged += payload.length;
      if (this.unacknowledged > WINDOW + CHUNK) throw malformed("more than it was allowed to");
      if (this.push(payload)) this.acknowledge();
    } else if (kind === Kind.ack) {
      this.credit += payload.length === 4 ? payload.readUInt32BE(0) : Infinity;
      if (this.credit > WINDOW) throw malformed("a receipt for data that it was not sent");
      this.unblock();
    } else if (kind === Kind.end) {
      this.endedRemotely = true;
      this.push(null);
    } else if (kind === Kind.close) {
      this.hangUp();
    }
  }

  /** The other side is gone. What it sent can still be read. */
  hangUp(): void {
    this.endedRemotely = true;
    this.closedRemotely = true;
    this.unblock();
    this.push(null);
    this.end();
  }

  override _read(): void {
    this.acknowledge();
  }

  override _write(chunk: Buffer, encoding: BufferEncoding, done: () => void): void {
    let rest = chunk;
    while (rest.length > 0 && !this.closedRemotely) {
      if (this.credit <= 0) {
        this.blockedWrite = () => this._write(rest, encoding, done);
        return;
      }
      const piece = rest.subarray(0, CHUNK);
      this.send(Kind.data, piece);
      this.credit -= piece.length;
      rest = rest.subarray(CHUNK);
    }
    done();
  }

  override _final(done: () => void): void {
    if (!this.closedRemotely) this.send(Kind.end);
    done();
  }

  override _destroy(error: Error | null, done: (error: Error | null) => void): void {
    if (!this.closedRemotely && !(this.writableFinished && this.readableEnded)) this.send(Kind.close);
    done(error);
  }

  private acknowledge(): void {
    if (this.unacknowledged === 0 || this.closedRemotely) return;
    const payload = Buffer.alloc(4);
    payload.writeUInt32BE(this.unacknowledged);
    this.unacknowledged = 0;
    this.send(Kind.ack, payload);
  }

  private unblock(): void {
    const write = this.blockedWrite;
    this.blockedWrite = undefined;
    write?.();
  }
}
