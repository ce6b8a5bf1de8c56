import { EventEmitter } from "node:events";
import type { Duplex } from "node:stream";
import * as z from "zod";
import { PodbreakError, toPodbreakError } from "../errors.js";
import { Calls, parseJson, Reply } from "../link/calls.js";
import { LineDecoder } from "../link/frames.js";
import { PING_MS } from "../link/link.js";
import type { Backend, BackendEvents } from "./backend.js";
import { AgentEvent, type AgentMethod, type AgentParams, type AgentResult, METHODS } from "./protocol.js";

const Message = z.union([AgentEvent, Reply.extend({ id: z.int() })]);
const GOODBYE_MS = 2000;

/** The backend that is podbreak's own agent. Each message, in either direction, is one line of JSON. */
export class Agent extends EventEmitter<BackendEvents> implements Backend {
  isOpen = true;
  readonly isInjected = true;
  readonly caveats = [];
  private readonly calls: Calls<typeof METHODS>;
  private readonly pinger: NodeJS.Timeout;
  private readonly decoder = new LineDecoder();

  constructor(
    private readonly channel: Duplex & { diagnostics?(): string },
    private readonly name: string,
  ) {
    super();
    this.calls = new Calls(METHODS, `The agent in ${name}`, () => channel.diagnostics?.() ?? "");
    this.pinger = setInterval(() => this.write(""), PING_MS).unref();
    channel.on("data", (chunk: Buffer) => this.receive(chunk));
    for (const ending of ["end", "close"]) channel.once(ending, () => this.drop());
  }

  can(): boolean {
    return true;
  }

  call<Method extends AgentMethod>(
    method: Method,
    params: AgentParams<Method>,
    signal?: AbortSignal,
  ): Promise<AgentResult<Method>> {
    return this.calls.make(method, (id) => this.write(JSON.stringify({ id, method, params })), signal);
  }

  /** If the agent does not confirm in time, it switches off by itself when it finds its stream closed. */
  async close(): Promise<void> {
    await this.call("off", {}, AbortSignal.timeout(GOODBYE_MS)).catch(() => {});
    this.drop();
  }

  private write(line: string): void {
    if (this.channel.writable) this.channel.write(`${line}\n`);
  }

  private receive(chunk: Buffer): void {
    try {
      for (const line of this.decoder.push(chunk)) {
        const message = parseJson(line, Message);
        if ("event" in message) this.emit("event", message);
        else this.calls.settle(message.id, message);
      }
    } catch (error) {
      this.drop(toPodbreakError(error));
    }
  }

  private drop(reason?: PodbreakError): void {
    if (!this.isOpen) return;
    this.isOpen = false;
    clearInterval(this.pinger);
    this.channel.destroy();
    const hint = "It has exited or been replaced, or the stream to it broke.";
    this.calls.fail(reason ?? new PodbreakError("TARGET_NOT_RUNNING", `${this.name} has gone.`, { hint }));
    this.emit("close");
  }
}
