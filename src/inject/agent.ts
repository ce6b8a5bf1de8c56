import { EventEmitter } from "node:events";
import type { Duplex } from "node:stream";
import * as z from "zod";
import { PodbreakError, toPodbreakError } from "../errors.js";
import { Calls, parseJson, Reply } from "../link/calls.js";
import { LineDecoder } from "../link/frames.js";
import { PING_MS } from "../link/link.js";
import { AgentEvent } from "./protocol.js";

const Message = z.union([AgentEvent, Reply.extend({ id: z.int() })]);
const GOODBYE_MS = 2000;

/** Something that takes the agent's calls and sends its events. `protocol.ts` has their shapes. */
export interface AgentConnection extends EventEmitter<{ event: [AgentEvent]; close: [] }> {
  readonly isOpen: boolean;
  call<T>(method: string, params: object, result: z.ZodType<T>, signal?: AbortSignal): Promise<T>;
  close(): Promise<void>;
}

/** The host's end of one agent: a JSON object a line, each way. */
export class Agent extends EventEmitter<{ event: [AgentEvent]; close: [] }> implements AgentConnection {
  isOpen = true;
  private readonly calls: Calls;
  private readonly pinger: NodeJS.Timeout;
  private readonly decoder = new LineDecoder();

  constructor(
    private readonly channel: Duplex & { diagnostics?(): string },
    private readonly name: string,
  ) {
    super();
    this.calls = new Calls(`The agent in ${name}`, () => channel.diagnostics?.() ?? "");
    this.pinger = setInterval(() => this.write(""), PING_MS).unref();
    channel.on("data", (chunk: Buffer) => this.receive(chunk)).once("end", () => this.drop());
  }

  call<T>(method: string, params: object, result: z.ZodType<T>, signal?: AbortSignal): Promise<T> {
    return this.calls.make((id) => this.write(JSON.stringify({ id, method, params })), result, signal);
  }

  /** Resolves once the agent has switched off, or else will do so by itself for want of a stream. */
  async close(): Promise<void> {
    await this.call("off", {}, z.null(), AbortSignal.timeout(GOODBYE_MS)).catch(() => {});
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
