import type { AgentEvent, AgentParams, RawVariable, Resumption, Stopped } from "../agent/protocol.js";
import { PodbreakError } from "../errors.js";
import { localCapture, localFrames } from "../probes/captures.js";
import type { Capture, Frame, Variable } from "../probes/shapes.js";
import { unlessAborted } from "../waiting.js";
import type { Debuggee } from "../workers/debuggee.js";
import type { Stop } from "./shapes.js";

export type Step = Exclude<Resumption, "continue" | "ignore">;
export type VariableScope = AgentParams<"variables">["scope"];

export interface PageOptions {
  start: number;
  count: number;
}

export interface Page {
  variables: Variable[];
  /** Where the next page starts, if there is one. */
  next?: number;
}

/** Hands out numbers that are never used twice in a session, so that a stale id cannot name something else. */
export class Counter {
  private next = 1;

  take(count = 1): number {
    this.next += count;
    return this.next - count;
  }
}

/** One stop of one thread. Its frame ids and variable references last until the thread resumes. */
export class HeldThread {
  /** Set once the capture is in the checkout's terms. */
  capture: Capture | undefined;
  /** Why it was resumed for the user. */
  resumed: string | undefined;
  private readonly firstFrame: number;
  private readonly handles = new Map<number, number>();
  private readonly deadline: number;

  constructor(
    readonly id: number,
    readonly debuggee: Debuggee,
    readonly event: Stopped,
    private readonly counter: Counter,
  ) {
    this.firstFrame = counter.take(event.capture.frames.length);
    this.deadline = performance.now() + event.resumes_in * 1000;
  }

  get focusFrame(): number {
    return this.firstFrame + this.event.capture.focus;
  }

  async translate(note: (text: string) => void): Promise<void> {
    const numbering = { firstFrame: this.firstFrame, variable: (raw: RawVariable) => this.numbered(raw) };
    this.capture = await localCapture(this.debuggee, this.event.capture, numbering, note);
  }

  toStop(): Stop | undefined {
    if (!this.capture) return undefined;
    const stop = { ...this.capture, thread_id: this.id, reason: this.event.reason };
    if (!this.resumed)
      return { ...stop, resumes_in_s: Math.max(0, Math.floor((this.deadline - performance.now()) / 100) / 10) };
    return { ...stop, locals: stop.locals.map(({ ref, ...kept }) => kept), resumes_in_s: 0, resumed: this.resumed };
  }

  frames(): Promise<Frame[]> {
    return localFrames(this.debuggee, this.event.capture, this.firstFrame);
  }

  hasFrame(id: number): boolean {
    return id >= this.firstFrame && id < this.firstFrame + this.event.capture.frames.length;
  }

  hasReference(ref: number): boolean {
    return this.handles.has(ref);
  }

  async resume(how: Resumption): Promise<void> {
    const { backend } = this.debuggee;
    await backend.call("resume", { stop: this.event.stop, how }).catch((error) => {
      if (backend.isOpen) throw error; // else the thread ended its process before the answer was written
    });
  }

  async variables(
    of: { frame: number; scope: VariableScope; ref?: number },
    page: PageOptions,
    signal: AbortSignal,
    masked = true,
  ): Promise<Page> {
    const which = { frame: of.frame - this.firstFrame, scope: of.scope, ref: this.handles.get(of.ref ?? 0) ?? null };
    const { variables, next } = await this.debuggee.backend.call(
      "variables",
      { stop: this.event.stop, ...which, ...page, masked },
      signal,
    );
    return { variables: variables.map((raw) => this.numbered(raw)), next: next ?? undefined };
  }

  /** Undefined for statements. The agent interrupts what runs longer than `seconds`. */
  async evaluate(
    frame: number,
    expression: string,
    seconds: number,
    signal: AbortSignal,
    masked = true,
  ): Promise<Variable | undefined> {
    const { backend } = this.debuggee;
    const ticket = this.counter.take();
    let listener = (_: AgentEvent) => {};
    let gone = () => {};
    const outcome = new Promise<{ result?: RawVariable | null; error: PodbreakError | null }>((resolve) => {
      listener = (event) => event.event === "evaluated" && event.ticket === ticket && resolve(event);
      gone = () =>
        resolve({
          error: new PodbreakError("NOT_STOPPED", "The process has gone.", { hint: "Wait for the next stop." }),
        });
    });
    backend.on("event", listener).once("close", gone);
    try {
      const what = { ticket, frame: frame - this.firstFrame, expression, timeout: seconds, masked };
      await backend.call("evaluate", { stop: this.event.stop, ...what }, signal);
      const { result, error } = await unlessAborted(outcome, signal);
      if (error) throw error;
      return result ? this.numbered(result) : undefined;
    } finally {
      backend.off("event", listener).off("close", gone);
    }
  }

  private numbered(raw: RawVariable): Variable {
    if (raw.ref === undefined) return raw;
    const ref = this.counter.take();
    this.handles.set(ref, raw.ref);
    return { ...raw, ref };
  }
}
