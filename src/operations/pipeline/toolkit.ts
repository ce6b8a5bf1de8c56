import { setMaxListeners } from "node:events";
import type { z } from "zod";
import { PodbreakError, toPodbreakError } from "../../errors.js";
import { withDeadline } from "../../waiting.js";
import { parseArguments } from "./arguments.js";
import type { Call, Operation, Settings } from "./operation.js";
import { failureOf, type Result } from "./result.js";
import { Sessions } from "./sessions.js";

/** Kept back from a wait, so that there is time to say why nothing came. */
const ANSWERING_S = 2;

export interface CallOptions {
  signal?: AbortSignal;
  /** Seconds for the whole call. */
  timeout?: number;
  onProgress?(text: string): void;
  onLine?(line: string): void;
  /** Receives what was thrown, with its stack and causes. */
  onFailure?(error: PodbreakError): void;
}

/** The one pipeline that every call goes through, and the sessions that outlive a call. */
export class Toolkit {
  readonly sessions = new Sessions();
  private readonly closing = new AbortController();
  private readonly underWay = new Set<Promise<unknown>>();

  constructor(readonly settings: Settings) {
    setMaxListeners(0, this.closing.signal);
  }

  /** Never throws: a failure is a result too. */
  call<Op extends Operation>(
    operation: Op,
    input: z.input<Op["input"]>,
    options: CallOptions = {},
  ): Promise<Result<Op>> {
    const result = this.run(operation, input, options).finally(() => this.underWay.delete(result));
    this.underWay.add(result);
    return result;
  }

  /** Cuts short the calls that are under way, and detaches from everything. */
  async close(): Promise<void> {
    this.closing.abort();
    await Promise.all([this.sessions.closeAll(), ...this.underWay]);
    await this.sessions.closeAll(); // an attach may have finished meanwhile
  }

  private async run<Op extends Operation>(operation: Op, input: object, options: CallOptions): Promise<Result<Op>> {
    const { timeout = Infinity, onProgress = () => {}, onLine = () => {} } = options;
    const endsAt = performance.now() / 1000 + timeout;
    const own: string[] = [];
    const carried: { take(): string[] }[] = [];
    const notes = () => [...new Set([...carried.flatMap((each) => each.take()), ...own])];
    const late = () =>
      new PodbreakError("TIMEOUT", `${operation.name} did not finish in ${timeout} s.`, {
        hint: "Allow it more time.",
      });
    const outer = AbortSignal.any([this.closing.signal, ...(options.signal ? [options.signal] : [])]);
    try {
      const fields = await withDeadline(timeout, late, outer, (signal) => {
        setMaxListeners(0, signal);
        const call: Call = {
          signal,
          settings: this.settings,
          sessions: this.sessions,
          note: (text) => own.push(text),
          carry: (each) => carried.push(each),
          progress: onProgress,
          emit: onLine,
          patience: (seconds) =>
            Math.max(0, Math.min(seconds, endsAt - performance.now() / 1000 - Math.min(ANSWERING_S, timeout / 5))),
        };
        return operation.run(parseArguments(operation, input), call);
      });
      // `run` is typed by the operation's own output, which TypeScript cannot follow through `Op`.
      return { ok: true, ...fields, notes: notes() } as Result<Op>;
    } catch (thrown) {
      const error = toPodbreakError(thrown);
      options.onFailure?.(error);
      return { ok: false, error: failureOf(error), notes: notes() };
    }
  }
}
