import type { AgentEvent, AgentParams, RawVariable, Resumption, Stopped } from "../agent/protocol.js";
import { PodbreakError } from "../errors.js";
import { localCapture, localFrames } from "../probes/captures.js";
import type { Capture, Frame, Variable } from "../probes/shapes.js";
import { unlessAborted } from "../waiting.js";
import type { Debuggee } from "../workers/debuggee.js";
import type { Stop } from "./shapes.js";

export type Step = Exclude<Resumption, "continue" | "ignore">;
export type VariableScope = AgentParams<"variables">["scope"];

export interface StepOptions {
  intoLibraries?: boolean;
  /** A step over passes the lines before this one. */
  until?: number;
}

/** What evaluating gave. Statements have no `result`. */
export interface Evaluated {
  result: Variable | undefined;
  /** What the code printed. */
  output: string;
}

const AWAIT_RISKS =
  "An `await` runs in the stopped request's own context. A query that fails can spoil its transaction, and a " +
  "time-out around it can expire meanwhile.";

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
  /** Why podbreak resumed the thread, if it did so without being asked. */
  resumed: string | undefined;
  /** What the function that a step left has returned, under that function's name. */
  readonly returned: Variable | undefined;
  /** The stop's exception, as a value that can be expanded. */
  readonly raised: Variable | undefined;
  private readonly firstFrame: number;
  private readonly handles = new Map<number, number>();
  private readonly deadline: number;

  constructor(
    readonly id: number,
    readonly debuggee: Debuggee,
    readonly event: Stopped,
    private readonly counter: Counter,
    private readonly note: (text: string) => void,
  ) {
    this.firstFrame = counter.take(event.capture.frames.length);
    this.deadline = performance.now() + event.resumes_in * 1000;
    this.returned = event.returned ? this.numbered(event.returned) : undefined;
    this.raised = event.raised ? this.numbered(event.raised) : undefined;
  }

  get focusFrame(): number {
    return this.firstFrame + this.event.capture.focus;
  }

  async translate(): Promise<void> {
    const numbering = { firstFrame: this.firstFrame, variable: (raw: RawVariable) => this.numbered(raw) };
    this.capture = await localCapture(this.debuggee, this.event.capture, numbering, this.note);
  }

  toStop(): Stop | undefined {
    if (!this.capture) return undefined;
    const returned = this.returned && { returned: this.returned.value };
    const unwound = this.event.unwound === null ? {} : { unwound: this.event.unwound };
    const stop = { ...this.capture, thread_id: this.id, reason: this.event.reason, ...returned, ...unwound };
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

  /** The line of the running code that a line of the stopped frame's file stands for. */
  async remoteLine(line: number): Promise<number> {
    return (await this.debuggee.sources.toRemote(this.capture?.file ?? "", line)).line;
  }

  /** `until` is a line of the code that runs, and not of the checkout. */
  async resume(how: Resumption, { intoLibraries = false, until }: StepOptions = {}): Promise<void> {
    const { backend } = this.debuggee;
    const move = { how, into_libraries: intoLibraries, until: until ?? null };
    await backend.call("resume", { stop: this.event.stop, ...move }).catch((error) => {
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

  complete(frame: number, text: string, signal: AbortSignal): Promise<string[]> {
    return this.debuggee.backend.call(
      "complete",
      { stop: this.event.stop, frame: frame - this.firstFrame, text },
      signal,
    );
  }

  /** The agent interrupts what runs longer than `seconds`. An error has what was printed before it in its details. */
  async evaluate(
    frame: number,
    expression: string,
    seconds: number,
    signal: AbortSignal,
    masked = true,
  ): Promise<Evaluated> {
    const { backend } = this.debuggee;
    const ticket = this.counter.take();
    let listener = (_: AgentEvent) => {};
    let gone = () => {};
    const outcome = new Promise<Partial<Extract<AgentEvent, { event: "evaluated" }>>>((resolve) => {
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
      const { result, error, output = "", awaited } = await unlessAborted(outcome, signal);
      if (awaited) this.note(AWAIT_RISKS);
      if (error) throw output ? new PodbreakError(error.code, error.message, { ...error, details: { output } }) : error;
      return { result: result ? this.numbered(result) : undefined, output };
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
