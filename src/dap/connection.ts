import { EventEmitter } from "node:events";
import type { Duplex } from "node:stream";
import { PodbreakError, toPodbreakError } from "../errors.js";
import { unlessAborted } from "../waiting.js";
import { encodeFrame, FrameReader, MAX_BODY_BYTES, notDap } from "./framing.js";
import { type DapEvent, type DapRequest, type DapResponse, Message } from "./messages.js";

/** A peer that leaves this much unread is dropped. */
export const MAX_UNSENT_BYTES = 2 * MAX_BODY_BYTES;
const FLUSH_MS = 1000;

/** Either end of a DAP stream. Anything that is not DAP closes it, with no answer. */
export class DapConnection extends EventEmitter<{ request: [DapRequest]; event: [DapEvent]; close: [] }> {
  private readonly reader = new FrameReader();
  private readonly pending = new Map<number, { resolve(response: DapResponse): void; reject(error: Error): void }>();
  private lastSeq = 0;
  private failure: PodbreakError | undefined;

  constructor(
    private readonly stream: Duplex,
    readonly peer: string,
  ) {
    super();
    stream.on("data", (chunk: Buffer) => this.receive(chunk));
    for (const ending of ["end", "error", "close"]) stream.on(ending, () => this.drop());
  }

  get isOpen(): boolean {
    return this.failure === undefined;
  }

  /** Resolves with the response, whether that is a success or not. */
  async request(command: string, args: object, signal: AbortSignal): Promise<DapResponse> {
    if (this.failure) throw this.failure;
    signal.throwIfAborted();
    const seq = this.lastSeq + 1;
    const answered = new Promise<DapResponse>((resolve, reject) => this.pending.set(seq, { resolve, reject }));
    this.send({ type: "request", command, arguments: args });
    try {
      return await unlessAborted(answered, signal);
    } finally {
      this.pending.delete(seq);
    }
  }

  respond({ seq, command }: DapRequest, outcome: Pick<DapResponse, "success" | "message" | "body">): void {
    this.send({ type: "response", request_seq: seq, command, ...outcome });
  }

  sendEvent(event: string, body: object = {}): void {
    this.send({ type: "event", event, body });
  }

  /** What has been sent is still delivered. */
  close(): void {
    if (!this.isOpen) return;
    this.stream.end(() => this.stream.destroy());
    setTimeout(() => this.stream.destroy(), FLUSH_MS).unref();
    this.finish();
  }

  private send(message: object): void {
    if (!this.isOpen) return;
    this.stream.write(encodeFrame({ seq: ++this.lastSeq, ...message }));
    if (this.stream.writableLength > MAX_UNSENT_BYTES) this.drop();
  }

  private receive(chunk: Buffer): void {
    if (!this.isOpen) return;
    try {
      for (const json of this.reader.read(chunk)) {
        const { data: message, error } = Message.safeParse(json);
        if (!message) throw notDap("a message is no request, response or event", error);
        if (message.type === "response") this.pending.get(message.request_seq)?.resolve(message);
        else if (message.type === "request") this.emit("request", message);
        else this.emit("event", message);
      }
    } catch (error) {
      this.drop(toPodbreakError(error));
    }
  }

  private drop(reason?: PodbreakError): void {
    this.stream.destroy();
    this.finish(reason);
  }

  private finish(reason?: PodbreakError): void {
    if (this.failure) return;
    const hint = "It has exited, or the stream to it broke.";
    this.failure = reason ?? new PodbreakError("TARGET_NOT_RUNNING", `${this.peer} has gone.`, { hint });
    for (const { reject } of this.pending.values()) reject(this.failure);
    this.emit("close");
  }
}
