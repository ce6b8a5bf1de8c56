import { EventEmitter } from "node:events";
import * as z from "zod";
import type { Event } from "../dap/messages.js";
import { PodbreakError, toPodbreakError } from "../errors.js";
import type { AgentConnection } from "../inject/agent.js";
import type { AgentEvent, Hello, Stopped } from "../inject/protocol.js";
import { ListenerBreakpoints, type Logged, WantedBreakpoint } from "./breakpoints.js";
import { captureOf } from "./capture.js";
import type { DebugpyClient } from "./client.js";
import { type Hold, Holds, Resumption } from "./holds.js";
import type { StartLine } from "./start-line.js";
import { evaluate, listChildren, listScope } from "./values.js";

const Limits = z.object({
  max_pause: z.number(),
  explicit: z.boolean(),
  probe: z.object({ limit: z.number() }).nullable(),
});
const InFrame = z.object({ stop: z.int(), frame: z.int() });
const Reading = InFrame.extend({ scope: z.string(), ref: z.int().nullable(), start: z.int(), count: z.int() });
const Evaluation = InFrame.extend({ ticket: z.int(), expression: z.string(), timeout: z.number() });

const Threads = z.object({ threads: z.array(z.object({ id: z.int(), name: z.string() })) });
const AboutThread = z.object({
  threadId: z.int(),
  reason: z.string().default(""),
  allThreadsContinued: z.boolean().optional(),
});
const Printed = z.object({ output: z.string() });

export interface ListenerAgentOptions {
  hello: Hello;
  startLine: StartLine;
}

/** Answers an agent's calls with a debugpy that the user started. With no agent in the process, deadlines are kept here. */
export class ListenerAgent extends EventEmitter<{ event: [AgentEvent]; close: [] }> implements AgentConnection {
  private readonly holds: Holds;
  private readonly breakpoints: ListenerBreakpoints;
  private limits: z.infer<typeof Limits> | undefined;
  private hasJoined = false;

  constructor(
    readonly client: DebugpyClient,
    private readonly options: ListenerAgentOptions,
  ) {
    super();
    this.holds = new Holds(client);
    this.breakpoints = new ListenerBreakpoints(client);
    client.connection.on("event", (event) => this.receive(event));
    client.connection.once("close", () => {
      this.holds.clear();
      this.emit("close");
    });
  }

  get isOpen(): boolean {
    return this.client.connection.isOpen;
  }

  async call<T>(method: string, params: object, result: z.ZodType<T>, signal?: AbortSignal): Promise<T> {
    return result.parse((await this.answer(method, params, signal)) ?? null);
  }

  close(): Promise<void> {
    return this.client.close();
  }

  private async answer(method: string, params: object, signal?: AbortSignal): Promise<unknown> {
    switch (method) {
      case "hello":
        return this.options.hello;
      case "debug":
        this.limits = z.object({ limits: Limits }).parse(params).limits;
        return;
      case "breakpoints":
        return this.setBreakpoints(z.object({ breakpoints: z.array(WantedBreakpoint) }).parse(params).breakpoints);
      case "report":
        return [];
      case "allow":
        return 0; // every hit is reported
      case "drain":
        return this.drain();
      case "threads":
        return this.threads(signal);
      case "pause":
        return this.pause(z.object({ thread: z.int().nullable() }).parse(params).thread, signal);
      case "cancel":
        return void this.holds.cancel(z.object({ thread: z.int() }).parse(params).thread);
      case "resume": {
        const { stop, how } = z.object({ stop: z.int(), how: Resumption }).parse(params);
        return this.holds.resume(this.holds.require(stop), how);
      }
      case "variables": {
        const { ref, scope, ...rest } = Reading.parse(params);
        const frame = this.frameOf(rest);
        return ref === null
          ? listScope(this.client, frame, scope, rest, signal)
          : listChildren(this.client, ref, rest, signal);
      }
      case "evaluate":
        return this.evaluate(Evaluation.parse(params));
      default:
        throw new PodbreakError("INVALID_ARGUMENT", `A debugpy that podbreak did not start cannot do "${method}".`, {
          hint: "Start the service without debugpy, and attach to it.",
        });
    }
  }

  private async setBreakpoints(wanted: z.infer<typeof WantedBreakpoint>[]): Promise<object[]> {
    const bindings = await this.breakpoints.replace(wanted);
    if (!this.hasJoined) {
      this.hasJoined = true;
      await this.options.startLine.join(() => this.client.start());
    }
    return bindings;
  }

  /** Leaving resumes every thread. */
  private drain(): Promise<void> {
    this.emit("event", { event: "draining" });
    return this.close();
  }

  private async threads(signal?: AbortSignal) {
    const { threads } = await this.client.ask("threads", {}, Threads, signal);
    return threads.map(({ id, name }) => ({ thread: id, name, busy: false }));
  }

  private async pause(wanted: number | null, signal?: AbortSignal): Promise<number> {
    const running = (await this.threads(signal)).filter(({ thread }) => !this.holds.has(thread));
    const thread = running.find((each) => wanted === null || each.thread === wanted)?.thread;
    if (thread === undefined) {
      throw new PodbreakError("INVALID_ARGUMENT", "That thread has ended, or is stopped already.", {
        hint: "List the threads again.",
      });
    }
    await this.holds.pause(thread);
    return thread;
  }

  private frameOf({ stop, frame }: z.infer<typeof InFrame>): number {
    const { frames } = this.holds.require(stop);
    return frames[frame] ?? frames[0] ?? 0;
  }

  /** debugpy's own time-out can send the process SIGINT, so an expression that hangs is left to run. */
  private evaluate({ ticket, expression, timeout, ...where }: z.infer<typeof Evaluation>): void {
    const signal = AbortSignal.timeout(Math.ceil(timeout * 1000));
    const late = new PodbreakError("TIMEOUT", "The expression did not finish in time, and is still running.", {
      hint: "This debugpy cannot interrupt it. Its thread answers again once it ends.",
    });
    evaluate(this.client, this.frameOf(where), expression, signal).then(
      (result) => this.emit("event", { event: "evaluated", ticket, result }),
      (error) =>
        this.emit("event", { event: "evaluated", ticket, error: signal.aborted ? late : toPodbreakError(error) }),
    );
  }

  private receive({ event, body }: Event): void {
    const about = AboutThread.safeParse(body).data;
    if (event === "terminated") void this.close();
    else if (event === "output") this.log(this.breakpoints.loggedIn(Printed.safeParse(body).data?.output ?? ""));
    else if (event === "stopped" && about) void this.admit(this.holds.add(about.threadId), about.reason);
    else if (event === "continued" && about) this.lose(about.threadId);
    else if (event === "thread" && about?.reason === "exited" && this.holds.cancel(about.threadId)) {
      this.emit("event", { event: "ran_on", thread: about.threadId, why: "left" });
    }
  }

  private log(entries: Logged[]): void {
    for (const entry of entries) this.emit("event", { event: "logged", ...entry });
  }

  private lose(thread: number): void {
    const hold = this.holds.forget(thread);
    if (hold?.deadline) this.emit("event", { event: "expired", stop: hold.number, why: "expired" });
  }

  private async admit(hold: Hold, reason: string): Promise<void> {
    const stop = await this.describe(hold, reason).catch(() => undefined);
    if (!this.holds.isCurrent(hold) || !stop) {
      if (hold.wasStepped) this.emit("event", { event: "ran_on", thread: hold.thread, why: "left" });
      return this.holds.resume(hold, "continue").catch(() => {});
    }
    hold.deadline = setTimeout(() => {
      this.holds.resume(hold, "continue").catch(() => {});
      this.emit("event", { event: "expired", stop: hold.number, why: "expired" });
    }, stop.resumes_in * 1000);
    this.emit("event", stop);
  }

  /** Undefined for a stop that nobody asked for. */
  private async describe(hold: Hold, reason: string): Promise<Stopped | undefined> {
    if (!this.limits || !(hold.wasStepped || reason === "breakpoint" || reason === "exception")) return undefined;
    const { capture, frameIds, top } = await captureOf(this.client, hold.thread, reason === "exception");
    hold.frames = frameIds;
    const { breakpoints, logged } = await this.breakpoints.hitBy(
      reason,
      top,
      capture.exception?.type,
      frameIds[0] ?? 0,
    );
    this.log(logged);
    // From outside there is no telling whether a stop blocks the worker, so each is taken to.
    const { max_pause, explicit, probe } = this.limits;
    const beforeRestart = probe && !explicit ? probe.limit - (performance.now() - hold.since) / 1000 : Infinity;
    return {
      event: "stopped",
      stop: hold.number,
      thread: hold.thread,
      reason: reason === "exception" || reason === "pause" ? reason : breakpoints.length > 0 ? "breakpoint" : "step",
      breakpoints,
      stepped: hold.wasStepped,
      capture,
      resumes_in: Math.max(0, Math.min(max_pause, beforeRestart)),
      cause: beforeRestart < max_pause ? "liveness" : "max_pause",
      overridden: null,
      blocks_worker: false,
    };
  }
}
