import * as z from "zod";
import { PodbreakError } from "../errors.js";
import { findDebugpy } from "../inject/debugpy/find.js";
import { RawThreads } from "../inject/protocol.js";
import type { CheckoutOptions } from "../inspect/mapping.js";
import type { Mapping } from "../inspect/source/source-map.js";
import { Breakpoints } from "./breakpoints.js";
import { supplyDebugpy } from "./debugpy-supply.js";
import type { HeldThread, Resumption } from "./held-thread.js";
import { applicationRoots, type Crew, type Duty, type Member, noteFaults, OWNER } from "./member.js";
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
  /** Finds the processes, and has the duty start each. */
  recruit(duty: Duty, signal: AbortSignal, session: Session): Promise<Crew>;
  /** Seconds. When given, it overrides what probes and time limits allow. */
  maxPause?: number;
  /** A copy of debugpy to use instead of the packaged one; false if every member brings its own. */
  debugpy?: string | false;
  /** Whether the agents mask secrets. They do by default. */
  masked?: boolean;
  /** If false, steps and exceptions stop in libraries too. */
  justMyCode?: boolean;
}

/** One debugger over every worker of every replica of a target. The CLI and MCP both drive this object. */
export class Session {
  readonly notes: Notes = new Notes(() => this.stops.changes.changed());
  readonly output: Output = new Output(() => this.stops.changes.changed());
  readonly breakpoints: Breakpoints = new Breakpoints(this.notes.add, this.output, () => this.stops.changes.changed());
  readonly stops: Stops = new Stops((member, stop) => this.breakpoints.isDue(member, stop), this.notes);
  /** Unset once the session has ended. */
  crew: Crew | undefined;

  private constructor(readonly options: SessionOptions) {}

  /** Pauses nothing. */
  static async attach(options: SessionOptions, signal: AbortSignal): Promise<Session> {
    const session = new Session(options);
    // Found before anything is injected, so that a failure leaves the service untouched.
    const modules = options.debugpy === false ? {} : (await findDebugpy(options.debugpy, signal)).modules;
    const start = (member: Member, signal: AbortSignal) => session.welcome(member, modules, signal);
    session.crew = await options.recruit({ start, note: session.notes.add }, signal, session).catch((error) => {
      session.output.stopFollowing();
      throw error;
    });
    return session;
  }

  get members(): Member[] {
    return this.crew?.members ?? [];
  }

  get workers(): Worker[] {
    const workers = this.members.map(({ instance, pid, hello, way }) => ({
      instance,
      pid,
      python: hello.python,
      way_in: way,
    }));
    return workers.sort((a, b) => a.instance.localeCompare(b.instance) || a.pid - b.pid);
  }

  get mappings(): Mapping[] {
    const all = this.members.flatMap(({ sources }) => sources.mappings);
    return [...new Map(all.map((mapping) => [JSON.stringify(mapping), mapping])).values()];
  }

  /** Of a launched program that has exited. */
  get exitCode(): number | undefined {
    return this.crew?.program?.exitCode;
  }

  /** The oldest stop, which may have come before the call. The wait ends early if none can come any more. */
  async waitForStop(seconds: number, signal: AbortSignal): Promise<Stop | undefined> {
    const look = () => this.stops.next() ?? (this.exitCode === undefined ? undefined : null);
    return (await this.wait(look, seconds, signal)) ?? undefined;
  }

  /** Lets a thread go: the given one, else the oldest stop. One that is still on its way to a stop is let go too. */
  async continue(threadId: number | undefined): Promise<void> {
    const underWay = this.stops.expected.find((id) =>
      threadId === undefined ? this.stops.held.length === 0 : id === threadId,
    );
    if (underWay === undefined) return this.stops.resume(this.stops.require(threadId), "continue");
    const { member, native } = this.stops.ids.find(underWay);
    await member.agent.call("cancel", { thread: native }, z.null());
    this.stops.stopExpecting(underWay);
  }

  async step(threadId: number | undefined, how: Exclude<Resumption, "continue">, seconds: number, signal: AbortSignal) {
    const held = this.stops.require(threadId);
    await this.stops.resume(held, how);
    return this.arrival(held.id, seconds, signal);
  }

  /** With no id, takes a thread that is in the application's code, else a main thread. */
  async pause(threadId: number | undefined, seconds: number, signal: AbortSignal): Promise<Stop | undefined> {
    const already = threadId === undefined ? undefined : this.stops.outcome(threadId);
    if (already) return already;
    const { member, native } =
      threadId === undefined ? await this.memberToPause(signal) : this.stops.ids.find(threadId);
    const id = this.stops.ids.of(member, await member.agent.call("pause", { thread: native }, z.number(), signal));
    this.stops.expect(id);
    return this.arrival(id, seconds, signal);
  }

  async threads(signal: AbortSignal): Promise<Thread[]> {
    const threads = (await this.nativeThreads(signal)).map(async ({ member, id, name }) => {
      const held = this.stops.held.find((each) => each.id === id);
      const where = { instance: member.instance, pid: member.pid };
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
        hint: "Ids last until their thread resumes or steps. Call debugpy_wait_for_stop for current ones.",
      },
    );
  }

  /** Resumes every thread, and switches debugpy off in every worker. */
  async close(): Promise<void> {
    const { crew } = this;
    this.crew = undefined;
    this.output.stopFollowing();
    this.stops.changes.changed();
    await crew?.close();
  }

  /** Waits on the session's state. The end of the session is an error. */
  wait<T>(look: () => T | undefined, seconds: number, signal: AbortSignal): Promise<T | undefined> {
    const lookWhileOpen = () => {
      if (!this.crew) throw new PodbreakError("NO_SESSION", "The session has ended.", { hint: "Attach again." });
      return look();
    };
    return this.stops.changes.until(lookWhileOpen, seconds, signal);
  }

  private async welcome(member: Member, modules: Record<string, string>, signal: AbortSignal): Promise<void> {
    const probes = member.inspection?.instance.config.probes ?? [];
    const { maxPause, masked = true, justMyCode = true } = this.options;
    const settings = { owner: OWNER, roots: applicationRoots(member), limits: pauseLimits(probes, maxPause) };
    await supplyDebugpy(member, modules, signal);
    this.stops.watch(member);
    drainWhenStopping(member, this.notes.add);
    noteFaults(member, this.notes.add);
    await member.agent.call("debug", { ...settings, masked, just_my_code: justMyCode }, z.null(), signal);
    await this.breakpoints.join(member);
    if (member.inspection && !member.hasOwnOutput) this.output.follow(member.inspection.instance);
    for (const note of [...member.sources.notes, ...probeWarnings(probes, maxPause)]) this.notes.add(note);
  }

  private async arrival(id: number, seconds: number, signal: AbortSignal): Promise<Stop | undefined> {
    const stop = await this.wait(() => this.stops.outcome(id), seconds, signal);
    if (stop === undefined) {
      this.notes.announce(
        `Thread ${id} is inside a call, and will stop after it. Wait for that stop, or continue to let it go.`,
      );
    }
    // A step off a program's last line ends just before its exit is known.
    if (stop === null && this.crew?.program)
      await this.wait(() => this.exitCode ?? this.stops.held[0], Math.min(seconds, 1), signal);
    return stop ?? undefined;
  }

  private async nativeThreads(signal: AbortSignal) {
    const lists = this.members.map(async (member) => {
      const threads = await member.agent.call("threads", {}, RawThreads, signal).catch((error) => {
        if (member.agent.isOpen) throw error;
        return [];
      });
      return threads.map((thread) => ({ ...thread, member, id: this.stops.ids.of(member, thread.thread) }));
    });
    return (await Promise.all(lists)).flat();
  }

  private async memberToPause(signal: AbortSignal): Promise<{ member: Member; native: null }> {
    const running = (await this.nativeThreads(signal)).filter(
      ({ id }) => !this.stops.held.some((held) => held.id === id),
    );
    const member = (running.find(({ busy }) => busy) ?? running[0])?.member;
    if (member) return { member, native: null };
    throw new PodbreakError("INVALID_ARGUMENT", "The session has no running thread.", {
      hint: "debugpy_threads lists them.",
    });
  }
}
