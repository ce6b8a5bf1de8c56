import { EventEmitter } from "node:events";
import * as z from "zod";
import type { DapEvent } from "../../dap/messages.js";
import { PodbreakError, toPodbreakError } from "../../errors.js";
import type { Backend, BackendEvents } from "../backend.js";
import type { AgentMethod, AgentParams, AgentResult, Hello, PauseLimits, Stopped } from "../protocol.js";
import { ListenerBreakpoints, type Logged } from "./breakpoints.js";
import { captureOf } from "./capture.js";
import type { DebugpyClient } from "./client.js";
import { type Hold, Holds } from "./holds.js";
import { isListenerMethod, type ListenerMethod } from "./methods.js";
import { complete, evaluate, listChildren, listScope } from "./values.js";
import type { WaitForClient } from "./wait-for-client.js";

type Handlers<Methods extends AgentMethod> = {
  [Method in Methods]: (params: AgentParams<Method>, signal?: AbortSignal) => Promise<AgentResult<Method>>;
};

const NO_AGENT =
  "This is the service's own debugpy, with no agent beside it. Nothing keeps a paused worker's heartbeat going, " +
  "so a server's time-out (gunicorn's is 30 s) can kill it. Listing an object runs its properties.";

const Threads = z.object({ threads: z.array(z.object({ id: z.int(), name: z.string() })) });
const AboutThread = z.object({
  threadId: z.int(),
  reason: z.string().default(""),
  allThreadsContinued: z.boolean().optional(),
});
const Printed = z.object({ output: z.string() });

export interface ListenerBackendOptions {
  hello: Hello;
  waitForClient?: WaitForClient;
}

/** The backend that is a debugpy which the user started. With no agent in the process, the host keeps the deadlines. */
export class ListenerBackend extends EventEmitter<BackendEvents> implements Backend {
  readonly isInjected = false;
  readonly caveats = [NO_AGENT];
  private readonly holds: Holds;
  private readonly breakpoints: ListenerBreakpoints;
  private limits: PauseLimits | undefined;
  private isConfigured = false;

  constructor(
    readonly client: DebugpyClient,
    private readonly options: ListenerBackendOptions,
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

  can(method: AgentMethod): boolean {
    return isListenerMethod(method);
  }

  async call<Method extends AgentMethod>(
    method: Method,
    params: AgentParams<Method>,
    signal?: AbortSignal,
  ): Promise<AgentResult<Method>> {
    const handlers: Partial<Handlers<AgentMethod>> = this.handlers;
    const handler = handlers[method];
    if (handler) return handler(params, signal);
    throw new PodbreakError("INVALID_ARGUMENT", `A debugpy that podbreak did not start cannot do "${method}".`, {
      hint: "Start the service without debugpy, and attach to it.",
    });
  }

  close(): Promise<void> {
    return this.client.close();
  }

  private readonly handlers: Handlers<ListenerMethod> = {
    hello: async () => this.options.hello,
    start_debugger: async ({ limits }) => {
      this.limits = limits;
      return null;
    },
    set_breakpoints: (params) => this.setBreakpoints(params),
    skip_hits: async () => 0, // debugpy reports every hit
    breakpoint_reports: async () => [],
    threads: (_, signal) => this.threads(signal),
    pause: ({ thread }, signal) => this.pause(thread, signal),
    cancel_step: async ({ thread }) => {
      this.holds.cancel(thread);
      return null;
    },
    drain: () => this.drain().then(() => null),
    resume: async ({ stop, how }) => {
      await this.holds.resume(this.holds.require(stop), how === "ignore" ? "continue" : how);
      return null;
    },
    variables: async ({ ref, scope, ...rest }, signal) => {
      const frame = this.frameOf(rest);
      return ref === null
        ? listScope(this.client, frame, scope, rest, signal)
        : listChildren(this.client, ref, rest, signal);
    },
    evaluate: async (params) => {
      this.evaluate(params);
      return null;
    },
    complete: ({ text, ...where }, signal) => complete(this.client, this.frameOf(where), text, signal),
  };

  private async setBreakpoints({ breakpoints }: AgentParams<"set_breakpoints">) {
    const bindings = await this.breakpoints.replace(breakpoints.filter(({ enabled }) => enabled));
    if (!this.isConfigured) {
      this.isConfigured = true;
      const start = () => this.client.start();
      await (this.options.waitForClient?.add(start) ?? start());
    }
    return bindings;
  }

  /** debugpy resumes every thread when its client disconnects. */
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

  private frameOf({ stop, frame }: { stop: number; frame: number }): number {
    const { frames } = this.holds.require(stop);
    return frames[frame] ?? frames[0] ?? 0;
  }

  /** debugpy's own time-out can send the process SIGINT, so an expression that hangs is left to run. */
  private evaluate({ ticket, expression, timeout, ...where }: AgentParams<"evaluate">): void {
    const signal = AbortSignal.timeout(Math.ceil(timeout * 1000));
    const late = new PodbreakError("TIMEOUT", "The expression did not finish in time, and is still running.", {
      hint: "This debugpy cannot interrupt it. Its thread answers again once it ends.",
    });
    const event = { event: "evaluated", ticket, result: null, error: null, output: "", awaited: false } as const;
    evaluate(this.client, this.frameOf(where), expression, signal).then(
      (result) => this.emit("event", { ...event, result }),
      (error) => this.emit("event", { ...event, error: signal.aborted ? late : toPodbreakError(error) }),
    );
  }

  private receive({ event, body }: DapEvent): void {
    const about = AboutThread.safeParse(body).data;
    if (event === "terminated") void this.close();
    else if (event === "output") this.log(this.breakpoints.loggedIn(Printed.safeParse(body).data?.output ?? ""));
    else if (event === "stopped" && about) void this.onStopped(this.holds.add(about.threadId), about.reason);
    else if (event === "continued" && about) this.onContinued(about.threadId);
    else if (event === "thread" && about?.reason === "exited" && this.holds.cancel(about.threadId)) {
      this.emit("event", { event: "ran_on", thread: about.threadId, why: "left" });
    }
  }

  private log(entries: Logged[]): void {
    for (const entry of entries) this.emit("event", { event: "logged", ...entry });
  }

  private onContinued(thread: number): void {
    const hold = this.holds.forget(thread);
    if (hold?.deadline) this.emit("event", { event: "expired", stop: hold.number, why: "expired" });
  }

  private async onStopped(hold: Hold, reason: string): Promise<void> {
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
      capture.exceptions[0]?.type,
      frameIds[0] ?? 0,
    );
    this.log(logged);
    // Without an agent, nothing shows whether a stop blocks the whole worker, so every stop is assumed to.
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
      returned: null,
      unwound: null,
      raised: null,
      resumes_in: Math.max(0, Math.min(max_pause, beforeRestart)),
      cause: beforeRestart < max_pause ? "liveness" : "max_pause",
      overridden: null,
      blocks_worker: false,
    };
  }
}
