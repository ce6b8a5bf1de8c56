import { StringDecoder } from "node:string_decoder";
import * as z from "zod";
import { parseJson } from "../link/calls.js";
import type { Channel } from "../link/channel.js";
import type { Relay } from "../link/relay.js";
import { MAX_OUTPUT_CHARS } from "../session/output.js";

const Stream = z.enum(["stdout", "stderr"]);
type Stream = z.infer<typeof Stream>;
const Message = z.union([
  z.object({ stream: Stream, text: z.string() }),
  z.object({ exit_code: z.int() }),
  z.object({ caught_up: z.boolean() }),
]);

/** As a shell reports SIGKILL. */
const KILLED = 137;
const LONGEST_MESSAGE = 1 << 20;
const ENDING_MS = 8000;

export interface Start {
  command: readonly string[];
  cwd: string;
  /** Unset, the relay's own. */
  base_env?: Readonly<Record<string, string>>;
  env?: Readonly<Record<string, string>>;
  stdin?: string;
}

export interface Reports {
  line(stream: Stream, text: string): void;
  /** Called once, after all that the program wrote. */
  exit(code: number): void;
}

/** The host's end of a program's parent, `podbreak_relay/launch/warden.py`. */
export class Warden {
  private readonly streams = { stdout: new Lines(), stderr: new Lines() };
  private readonly gone: Promise<void>;
  private readonly catchingUp: (() => void)[] = [];
  private partial = "";
  private hasExited = false;

  private constructor(
    private readonly channel: Channel,
    private readonly reports: Reports,
  ) {
    channel.setEncoding("latin1").on("data", (text: string) => this.receive(text));
    this.gone = new Promise<void>((resolve) => channel.once("end", resolve).once("close", resolve)).then(() => {
      channel.destroy();
      this.exit(KILLED);
    });
  }

  static async start(relay: Relay, start: Start, reports: Reports, signal: AbortSignal): Promise<Warden> {
    const channel = relay.link.newChannel();
    await relay.link.call("launch", { channel: channel.id, ...start }, z.null(), signal);
    return new Warden(channel, reports);
  }

  /** Resolves once all that the program has written so far is reported. A stop comes by another way, and may be first. */
  catchUp(): Promise<void> {
    if (this.channel.writable) this.channel.write("?");
    return Promise.race([this.gone, new Promise<void>((resolve) => this.catchingUp.push(resolve))]);
  }

  /** Kills the program and all that it has started. */
  async end(): Promise<void> {
    const timer = setTimeout(() => this.channel.destroy(), ENDING_MS);
    this.channel.end();
    await this.gone;
    clearTimeout(timer);
  }

  private receive(text: string): void {
    const lines = (this.partial + text).split("\n");
    this.partial = lines.pop() ?? "";
    try {
      if (this.partial.length > LONGEST_MESSAGE) throw new RangeError("A message has no end.");
      for (const message of lines.map((line) => parseJson(line, Message))) {
        if ("exit_code" in message) this.exit(message.exit_code);
        else if ("caught_up" in message) this.catchingUp.shift()?.();
        else
          for (const line of this.streams[message.stream].push(message.text)) this.reports.line(message.stream, line);
      }
    } catch {
      this.channel.destroy(); // what answers is no warden; hanging up ends the program
    }
  }

  private exit(code: number): void {
    for (const stream of Stream.options)
      for (const line of this.streams[stream].rest()) this.reports.line(stream, line);
    if (!this.hasExited) this.reports.exit(code);
    this.hasExited = true;
  }
}

/** Of an endless line, only as much is kept as the output buffer would keep. */
class Lines {
  private readonly decoder = new StringDecoder();
  private partial = "";

  push(latin1: string): string[] {
    const lines = (this.partial + this.decoder.write(Buffer.from(latin1, "latin1"))).split(/\r?\n/);
    this.partial = (lines.pop() ?? "").slice(0, MAX_OUTPUT_CHARS + 1);
    return lines;
  }

  rest(): string[] {
    const rest = this.partial + this.decoder.end();
    this.partial = "";
    return rest ? [rest] : [];
  }
}
