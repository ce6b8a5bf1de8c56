import { findDebugpy } from "../agent/debugpy/find.js";
import type { RequestFilter } from "../agent/request-protocol.js";
import { PodbreakError } from "../errors.js";
import { mention } from "../hints.js";
import type { CheckoutOptions } from "../inspect/mapping.js";
import type { Mapping } from "../inspect/source/paths.js";
import { applicationRoots, byInstanceAndPid, type Debuggee, noteFaults, OWNER } from "../workers/debuggee.js";
import type { WorkerObserver, WorkerSource } from "../workers/worker-source.js";
import { Breakpoints } from "./breakpoints.js";
import { supplyDebugpy } from "./debugpy-supply.js";
import type { HeldThread, Step, StepOptions } from "./held-thread.js";
import { DebuggerLog } from "./log.js";
import { Notes } from "./notes.js";
import { Output } from "./output.js";
import { pauseLimits, probeWarnings } from "./pause-limit.js";
import type { Stop, Thread, Worker } from "./shapes.js";
import { drainWhenStopping } from "./shutdowns.js";
import { Stops } from "./stops.js";

export interface SessionOptions {
  /** What is being debugged, as the user named it. */
  target: string;
  checkout: CheckoutOptions;
  pid?: number;
  /** Seconds. When given, it overrides what probes and time limits allow. */
  maxPause?: number;
  /** A copy of debugpy to use instead of the packaged one. */
  debugpy?: string;
  /** Whether to keep a log of what the debugger does. */
  keepsLog?: boolean;
  /** Whether the agents mask secrets. They do by default. */
  masked?: boolean;
  /** If false, steps and exceptions stop in libraries too. */
  justMyCode?: boolean;
  /** Whether steps enter libraries, unless a step says otherwise. */
  stepsIntoLibraries?: boolean;
  /** If given, breakpoints and logpoints fire only in these requests. */
  requests?: RequestFilter | null;
}

/** One debugger over every worker of every replica of a target. Operations and editors drive this object. */
export class Session {
  readonly notes: Notes = new Notes(() => this.stops.changes.changed());
  readonly output: Output = new Output(() => this.stops.changes.changed());
  readonly breakpoints: Breakpoints = new Breakpoints(this.notes.add, this.output, () => this.stops.changes.changed());
  readonly stops: Stops = new Stops(
    (debuggee, stop) => this.breakpoints.isDue(debuggee, stop),
    this.notes,
    () => this.exitCode,
  );
  readonly log: DebuggerLog | undefined;
  private isOpen = true;

  private constructor(
    readonly source: WorkerSource,
    readonly options: SessionOptions,
  ) {
    this.log = options.keepsLog ? new DebuggerLog() : undefined;
  }

  /** Starts the source, which the session owns from then on. Nothing is paused. */
  static async attach(source: WorkerSource, options: SessionOptions, signal: AbortSignal): Promise<Session> {
    const session = new Session(source, options);
    // Found before anything is injected, so that a failure leaves the service untouched.
    const modules = source.hasOwnDebugpy ? {} : (await findDebugpy(options.debugpy, signal)).modules;
    const { notes, output, stops } = session;
    const observer: WorkerObserver = {
      onGreeting: (process, signal) => void supplyDebugpy(process, modules, signal),
      onAttach: (debuggee, signal) => session.startDebugger(debuggee, modules, signal),
      note: notes.add,
      onOutput: (line) => output.add(line),
      onProgramChange: (news) => (news ? notes.announce(news) : stops.changes.changed()),
    };
    await source.start(observer, signal).catch((error) => {
      output.stopFollowing();
      throw error;
    });
    return session;
  }

  get debuggees(): Debuggee[] {
    return this.isOpen ? this.source.debuggees : [];
  }

  get workers(): Worker[] {
    const workers = this.debuggees.map(({ instance, pid, hello, way, isChild }) => ({
      instance,
      pid,
      python: hello.python,
      way_in: way,
      ...(isChild && { child: true }),
    }));
    return workers.sort(byInstanceAndPid);
  }

  get mappings(): Mapping[] {
    const all = this.debuggees.flatMap(({ sources }) => sources.mappings);
    return [...new Map(all.map((mapping) => [JSON.stringify(mapping), mapping])).values()];
  }

  /** Set once a launched program has exited. */
  get exitCode(): number | undefined {
    return this.isOpen ? this.source.program?.exitCode : undefined;
  }

  /** The oldest stop, which may have come before the call. The wait ends early if none can come any more. */
  async waitForStop(seconds: number, signal: AbortSignal): Promise<Stop | undefined> {
    const look = () => this.stops.next() ?? (this.exitCode === undefined ? undefined : null);
    return (await this.wait(look, seconds, signal)) ?? undefined;
  }

  /** Why nothing has stopped. */
  async whyNoStop(signal: AbortSignal): Promise<string[]> {
    return [...(await this.breakpoints.whyNotHit(signal)), ...(this.source.blindSpots ?? [])];
  }

  /** Lets a thread go: the given one, else the oldest stop. One that is still on its way to a stop is let go too. */
  continue(threadId: number | undefined): Promise<void> {
    return this.stops.letGo(threadId);
  }

  async step(threadId: number | undefined, how: Step, seconds: number, signal: AbortSignal, options: StepOptions = {}) {
    const held = this.stops.require(threadId);
    const { intoLibraries = this.options.stepsIntoLibraries, until: line } = options;
    if ((intoLibraries || line) && !held.debuggee.backend.isInjected)
      this.notes.add("The service's own debugpy takes plain steps only, and stays in the application's code.");
    await this.stops.resume(held, how, { intoLibraries, until: line && (await held.remoteLine(line)) });
    return this.arrival(held.id, seconds, signal);
  }

  /** With no id, takes a thread that is in the application's code, else a main thread. */
  async pause(threadId: number | undefined, seconds: number, signal: AbortSignal): Promise<Stop | undefined> {
    const already = threadId === undefined ? undefined : this.stops.outcome(threadId);
    if (already) return already;
    if (threadId !== undefined && !this.stops.ids.has(threadId)) await this.nativeThreads(signal); // numbers them
    const { debuggee, native } =
      threadId === undefined ? await this.debuggeeToPause(signal) : this.stops.ids.find(threadId);
    return this.arrival(await this.stops.pause(debuggee, native, signal), seconds, signal);
  }

  async threads(signal: AbortSignal): Promise<Thread[]> {
    const threads = (await this.nativeThreads(signal)).map(async ({ debuggee, id, name }) => {
      const held = this.stops.held.find((each) => each.id === id);
      const where = { instance: debuggee.instance, pid: debuggee.pid };
      return { id, name, ...where, stopped: held !== undefined, frames: (await held?.frames()) ?? [] };
    });
    return Promise.all(threads);
  }

  /** The stop that a frame id or a variable reference belongs to; with neither, the oldest. */
  stopOf({ frame, ref }: { frame?: number; ref?: number }): HeldThread {
    if (frame === undefined && ref === undefined) return this.stops.require(undefined);
    const held = this.stops.held.find((each) =>
      ref === undefined ? each.hasFrame(frame ?? 0) : each.hasReference(ref),
    );
    if (held) return held;
    throw new PodbreakError(
      "NOT_STOPPED",
      `${ref === undefined ? `Frame ${frame}` : `Reference ${ref}`} belongs to no stopped thread.`,
      {
        hint: `Ids last until their thread resumes or steps. Use ${mention.operation("wait_for_stop")} for current ones.`,
      },
    );
  }

  /** Resumes every thread, and switches debugpy off in every worker. */
  async close(): Promise<void> {
    if (!this.isOpen) return;
    this.isOpen = false;
    this.output.stopFollowing();
    this.stops.changes.changed();
    await this.source.close();
  }

  /** Waits on the session's state. The end of the session is an error. */
  wait<T>(look: () => T | undefined, seconds: number, signal: AbortSignal): Promise<T | undefined> {
    const lookWhileOpen = () => {
      if (!this.isOpen) throw new PodbreakError("NO_SESSION", "The session has ended.", { hint: "Attach again." });
      return look();
    };
    return this.stops.changes.until(lookWhileOpen, seconds, signal);
  }

  private async startDebugger(debuggee: Debuggee, modules: Record<string, string>, signal: AbortSignal): Promise<void> {
    const probes = debuggee.inspection?.instance.config.probes ?? [];
    const { maxPause, masked = true, justMyCode = true, requests = null } = this.options;
    if (requests && !debuggee.backend.isInjected) {
      throw new PodbreakError("INVALID_ARGUMENT", "A debugpy that was already listening cannot tell requests apart.", {
        hint: `Leave out ${mention.argument("only")}, and give the breakpoint a condition.`,
      });
    }
    const settings = { owner: OWNER, roots: applicationRoots(debuggee), limits: pauseLimits(probes, maxPause) };
    this.log?.follow(debuggee);
    for (const caveat of debuggee.backend.caveats) this.notes.add(caveat);
    const { loaded } = await supplyDebugpy(debuggee, modules, signal);
    this.stops.watch(debuggee);
    drainWhenStopping(debuggee, this.notes.add);
    noteFaults(debuggee, this.notes.add);
    await Promise.all([
      loaded,
      debuggee.backend.call("start_debugger", { ...settings, masked, just_my_code: justMyCode, requests }, signal),
      this.breakpoints.join(debuggee),
    ]);
    if (debuggee.inspection && !debuggee.isLaunched) this.output.follow(debuggee.inspection.instance);
    for (const note of [...debuggee.sources.notes, ...probeWarnings(probes, maxPause)]) this.notes.add(note);
  }

  /** Waits for the stop at which a step or a pause of the thread ends. */
  private async arrival(id: number, seconds: number, signal: AbortSignal): Promise<Stop | undefined> {
    const stop = await this.wait(() => this.stops.outcome(id), seconds, signal);
    if (stop === undefined) {
      this.notes.announce(
        `Thread ${id} is inside a call, and will stop after it. Wait for that stop, or continue to let it go.`,
      );
    }
    // A step off a program's last line ends just before its exit is known.
    if (stop === null && this.source.program)
      await this.wait(() => this.exitCode ?? this.stops.held[0], Math.min(seconds, 1), signal);
    return stop ?? undefined;
  }

  private async nativeThreads(signal: AbortSignal) {
    const lists = this.debuggees.map(async (debuggee) => {
      const threads = await debuggee.backend.call("threads", {}, signal).catch((error) => {
        if (debuggee.backend.isOpen) throw error;
        return [];
      });
      return threads.map((thread) => ({ ...thread, debuggee }));
    });
    // Numbered once all have answered, so that the numbers do not depend on who was first.
    return (await Promise.all(lists))
      .flat()
      .map((each) => ({ ...each, id: this.stops.ids.of(each.debuggee, each.thread) }));
  }

  private async debuggeeToPause(signal: AbortSignal): Promise<{ debuggee: Debuggee; native: null }> {
    const running = (await this.nativeThreads(signal)).filter(
      ({ id }) => !this.stops.held.some((held) => held.id === id),
    );
    const debuggee = (running.find(({ busy }) => busy) ?? running[0])?.debuggee;
    if (debuggee) return { debuggee, native: null };
    throw new PodbreakError("INVALID_ARGUMENT", "The session has no running thread.", {
      hint: `${mention.operation("threads")} lists them.`,
    });
  }
}
