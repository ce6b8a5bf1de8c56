import { LineSplitter, MAX_BYTES_PER_CHAR } from "../../line-splitter.js";
import { parseJson } from "../../link/calls.js";
import type { Channel } from "../../link/channel.js";
import { OutputStream, type RelayParams, SupervisorMessage } from "../../link/protocol.js";
import type { Relay } from "../../link/relay.js";
import { MAX_OUTPUT_CHARS } from "../worker-source.js";

/** As a shell reports SIGKILL. */
const KILLED = 137;
const LONGEST_MESSAGE = 1 << 20;
const ENDING_MS = 8000;

export interface Reports {
  line(stream: OutputStream, text: string): void;
  /** Called once, after all that the program wrote. */
  exit(code: number): void;
}

/** The host's end of a program's parent, `podbreak_relay/launch/process_supervisor.py`. */
export class ProcessSupervisor {
  private readonly streams = { stdout: outputSplitter(), stderr: outputSplitter() };
  private readonly messages = new LineSplitter({
    encoding: "latin1",
    maxBytes: LONGEST_MESSAGE,
    tooLong: () => new RangeError("A message has no end."),
  });
  private readonly gone: Promise<void>;
  private readonly catchingUp: (() => void)[] = [];
  private hasExited = false;

  private constructor(
    private readonly channel: Channel,
    private readonly reports: Reports,
  ) {
    channel.on("data", (chunk: Buffer) => this.receive(chunk));
    this.gone = new Promise<void>((resolve) => channel.once("end", resolve).once("close", resolve)).then(() => {
      channel.destroy();
      this.exit(KILLED);
    });
  }

  static async start(
    relay: Relay,
    start: Omit<RelayParams<"launch">, "channel">,
    reports: Reports,
    signal: AbortSignal,
  ): Promise<ProcessSupervisor> {
    const channel = relay.link.newChannel();
    await relay.call("launch", { channel: channel.id, ...start }, signal);
    return new ProcessSupervisor(channel, reports);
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

  private receive(chunk: Buffer): void {
    try {
      for (const message of Array.from(this.messages.push(chunk), (line) => parseJson(line, SupervisorMessage))) {
        if (message.event === "exited") this.exit(message.exit_code);
        else if (message.event === "caught_up") this.catchingUp.shift()?.();
        else
          for (const line of this.streams[message.stream].push(Buffer.from(message.text, "latin1")))
            this.reports.line(message.stream, line.replace(/\r$/, ""));
      }
    } catch {
      this.channel.destroy(); // what answers is no supervisor; hanging up ends the program
    }
  }

  private exit(code: number): void {
    for (const stream of OutputStream.options)
      for (const line of this.streams[stream].end()) this.reports.line(stream, line);
    if (!this.hasExited) this.reports.exit(code);
    this.hasExited = true;
  }
}

/** Keeps just enough of a long line for the output buffer to see that it must be cut, even after a CR is dropped. */
function outputSplitter(): LineSplitter {
  return new LineSplitter({ maxBytes: MAX_BYTES_PER_CHAR * (MAX_OUTPUT_CHARS + 2) });
}
