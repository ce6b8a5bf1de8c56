import { finished } from "node:stream";
import { PodbreakError, toPodbreakError } from "../errors.js";
import type { ExecStream } from "../runtime/instance.js";
import { Calls, parseJson, Reply } from "./calls.js";
import { Channel } from "./channel.js";
import { encodeFrame, FrameDecoder, Kind, type LinkFrame } from "./frames.js";
import { RELAY_METHODS, type RelayMethod, type RelayParams, type RelayResult } from "./protocol.js";

/** The relay and the agents switch off after 10 s without a ping. */
export const PING_MS = 2000;
/** Counted in pings rather than by the clock, so that waking from sleep is not taken for silence. */
const SILENT_PINGS = 6;

/** One exec stream to a relay, carrying calls and channels. */
export class Link {
  private readonly calls: Calls<typeof RELAY_METHODS>;
  private readonly channels = new Map<number, Channel>();
  private readonly pinger: NodeJS.Timeout;
  private lastChannel = 0;
  private unanswered = 0;
  private closing: Promise<void> | undefined;

  /** Calls can be made at once. The stream is read only after `ready`, and if that fails they fail with it. */
  constructor(
    private readonly stream: ExecStream,
    private readonly name: string,
    ready?: Promise<unknown>,
  ) {
    this.calls = new Calls(RELAY_METHODS, `The relay in ${name}`, () => stream.diagnostics());
    this.pinger = setInterval(() => this.ping(), PING_MS).unref();
    if (!ready) this.read();
    ready?.then(
      () => this.read(),
      (error) => this.close(toPodbreakError(error)),
    );
  }

  get isOpen(): boolean {
    return this.closing === undefined;
  }

  call<Method extends RelayMethod>(
    method: Method,
    params: RelayParams<Method>,
    signal?: AbortSignal,
  ): Promise<RelayResult<Method>> {
    const send = (id: number) => this.send(Kind.call, id, Buffer.from(JSON.stringify({ method, params })));
    return this.calls.make(method, send, signal);
  }

  /** A channel that is joined to a socket by passing its id to a call. It can be written to before that returns. */
  newChannel(): Channel {
    const id = ++this.lastChannel;
    const channel = new Channel(
      id,
      (kind, payload) => this.send(kind, id, payload),
      () => this.stream.diagnostics(),
    );
    this.channels.set(id, channel);
    this.send(Kind.expect, id);
    return channel.once("close", () => this.channels.delete(id));
  }

  /** Ends the relay, and with it every agent that it serves. */
  close(reason = this.broken("was closed")): Promise<void> {
    if (this.closing) return this.closing;
    clearInterval(this.pinger);
    this.closing = this.stream.close().catch(() => {});
    this.calls.fail(reason);
    for (const channel of this.channels.values()) channel.hangUp();
    return this.closing;
  }

  private read(): void {
    const decoder = new FrameDecoder();
    const { stdout } = this.stream;
    stdout.on("data", (chunk: Buffer) => {
      this.unanswered = 0;
      try {
        if (this.isOpen) for (const frame of decoder.push(chunk)) this.receive(frame);
      } catch (error) {
        void this.close(toPodbreakError(error));
      }
    });
    finished(stdout.resume(), { writable: false }, () => void this.close(this.broken("ended")));
  }

  private send(kind: number, id: number, payload?: Buffer): void {
    if (this.isOpen) this.stream.stdin.write(encodeFrame(kind, id, payload));
  }

  private receive(frame: LinkFrame): void {
    if (frame.kind === Kind.reply) this.calls.settle(frame.id, parseJson(frame.payload.toString(), Reply));
    else this.channels.get(frame.id)?.receive(frame);
  }

  private ping(): void {
    if (++this.unanswered > SILENT_PINGS) void this.close(this.broken("went silent"));
    else this.send(Kind.ping, 0);
  }

  private broken(how: string): PodbreakError {
    return new PodbreakError("RUNTIME_UNREACHABLE", `The stream to ${this.name} ${how}.`, {
      hint: "Check that it is still running, and try again.",
    });
  }
}
