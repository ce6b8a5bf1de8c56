import { setMaxListeners } from "node:events";
import type * as z from "zod";
import { messageOf, PodbreakError, toPodbreakError } from "../errors.js";
import { escapedJson } from "../escaping.js";
import { PLAIN_NAMES, type Vocabulary, worded } from "../hints.js";
import type { RuntimeIdentity } from "../runtime/runtime.js";
import { connectTo, runtimeToList } from "../runtime/runtimes.js";
import { parseTarget, type Target } from "../runtime/target.js";
import { unlessAborted, withDeadline } from "../waiting.js";
import { parseArguments, withoutEmpty } from "./arguments.js";
import type { AuditLog } from "./audit.js";
import { Authorization } from "./authorization.js";
import { BackgroundProbes } from "./background.js";
import { policyRequestOf } from "./call-effect.js";
import { Kept } from "./kept.js";
import type { Call, Operation, Settings } from "./operation.js";
import { Patches } from "./patches.js";
import { type Approver, Gate } from "./policy/gate.js";
import { OPEN_POLICY, type Policy } from "./policy/policy.js";
import { Redactor } from "./redaction/redactor.js";
import { failureOf, flagged, type Result } from "./result.js";
import { Sessions } from "./sessions.js";

/** Kept back from a wait, so that there is time to say why nothing came. */
const ANSWERING_S = 2;

export interface CallOptions extends Pick<Call, "editors"> {
  signal?: AbortSignal;
  /** Seconds for the whole call. */
  timeout?: number;
  /** An empty text or list is taken as it is, and not for an argument that was left out. */
  keepsEmpty?: boolean;
  /** Who is calling, for the audit log. */
  client?: string;
  /** Without it, a call that needs approval is denied. */
  approve?(question: string, signal: AbortSignal): Promise<boolean>;
  onProgress?(text: string): void;
  onLine?(line: string): void;
  /** Receives what was thrown, with its stack and causes. It is not masked: pass what is shown through `mask`. */
  onFailure?(error: PodbreakError): void;
}

export interface ToolkitOptions {
  policy?: Policy;
  audit?: AuditLog;
  /** The names of the only operations that the front end offers. One of them may still do another's work. */
  offered?: readonly string[];
  /** The front end's words for what hints and notes mention. */
  vocabulary?: Vocabulary;
}

/** What a call gathers for its result as it goes, whether or not it succeeds. */
interface Report {
  notes: string[];
  carried: { take(): string[] }[];
  runtime?: RuntimeIdentity;
}

/** The one pipeline that every call goes through: policy, work, wording, mask and audit. It owns the sessions too. */
export class Toolkit {
  readonly settings: Settings;
  readonly sessions = new Sessions();
  private readonly background = new BackgroundProbes();
  readonly kept = new Kept();
  readonly patches = new Patches();
  private readonly gate: Gate;
  private readonly redactor = new Redactor();
  /** The inspections whose environments the redactor has learnt. */
  private readonly learnt = new WeakSet<object>();
  private readonly closing = new AbortController();
  private readonly underWay = new Set<Promise<unknown>>();

  constructor(
    settings: Settings,
    private readonly options: ToolkitOptions = {},
  ) {
    // As in kubectl, `--context ""` is the same as no such flag.
    const given = Object.entries(settings).filter(([, value]) => value !== "");
    this.settings = { ...Object.fromEntries(given), source: settings.source };
    this.gate = new Gate(options.policy ?? OPEN_POLICY);
    this.redactor.known.learn(process.env); // a program that is launched here inherits it
    setMaxListeners(0, this.closing.signal);
  }

  /** Never throws: a failure is a result too. */
  call<Op extends Operation>(
    operation: Op,
    input: z.input<Op["input"]>,
    options: CallOptions = {},
  ): Promise<Result<Op>> {
    const result = this.track(this.run(operation, input, options));
    // `run` is typed by the operation's own output, which TypeScript cannot follow through `Op`.
    return result as Promise<Result<Op>>;
  }

  /** Answers and records a call of something that is no operation. */
  reject(name: string, input: object, error: PodbreakError, client?: string): Result {
    const result = this.mask<Result>({ ok: false, error: failureOf(error), notes: [] });
    this.record({ tool: name, input, client, startedAt: Date.now() }, result);
    return result;
  }

  /** Whether the front end has the operation, and the policy allows any call of it with these arguments. */
  offers(operation: Operation, input?: Record<string, unknown>): boolean {
    return (
      this.options.offered?.includes(operation.name) !== false &&
      this.gate.refusal(policyRequestOf(operation, input)) === undefined
    );
  }

  /** A masked copy in the front end's words, for what is shown without passing through a call. */
  mask<T>(marked: T): T {
    this.learnFromSessions();
    const value = worded(marked, this.options.vocabulary ?? PLAIN_NAMES);
    return this.settings.redact === false ? value : this.redactor.data(value);
  }

  /** Cuts short the calls that are under way, and detaches from everything. */
  async close(): Promise<void> {
    this.closing.abort();
    const closeAll = () => Promise.all([this.sessions.closeAll(), this.background.closeAll(), this.patches.closeAll()]);
    await Promise.all([closeAll(), ...this.underWay]);
    await closeAll(); // an attach may have finished meanwhile
  }

  private track<T>(work: Promise<T>): Promise<T> {
    const settled: Promise<unknown> = Promise.allSettled([work]).then(() => this.underWay.delete(settled));
    this.underWay.add(settled);
    return work;
  }

  private async run(operation: Operation, input: object, options: CallOptions): Promise<Result> {
    const { timeout = Infinity, client, approve } = options;
    const startedAt = Date.now();
    const late = () =>
      new PodbreakError("TIMEOUT", `${operation.name} did not finish in ${timeout} s.`, {
        hint: "Allow it more time.",
      });
    const outer = AbortSignal.any([this.closing.signal, ...(options.signal ? [options.signal] : [])]);
    const report: Report = { notes: [], carried: [] };
    const notes = () => [...new Set([...report.carried.flatMap((each) => each.take()), ...report.notes])];
    let authorization: Authorization | undefined;
    let result: Result;
    try {
      this.options.audit?.requireWritable();
      const refusal = this.gate.refusal(policyRequestOf(operation));
      if (refusal) throw refusal;
      const parsed = parseArguments(operation, options.keepsEmpty ? input : withoutEmpty(operation, input));
      const work = withDeadline(timeout, late, outer, (signal) => {
        setMaxListeners(0, signal);
        // The arguments are whole and unmasked: the caller wrote them, and a person must see all that would run.
        const approver: Approver | undefined =
          approve && ((question) => approve(`${question}\n${escapedJson(input, 2)}`, signal));
        authorization = new Authorization(this.gate, approver);
        const call = this.newCall(signal, authorization, report, options);
        return this.sessions.using(report.carried, () => operation.run(parsed, call));
      });
      // The caller gets its answer at the deadline, even if the work takes longer to notice that and clean up.
      const fields = await withDeadline(timeout, late, undefined, (due) => unlessAborted(this.track(work), due));
      result = { ok: true, ...fields, notes: notes() };
    } catch (thrown) {
      const isCancelled = outer.aborted && thrown === outer.reason && !(thrown instanceof PodbreakError);
      const error = isCancelled ? cancelled(operation) : toPodbreakError(thrown);
      options.onFailure?.(error);
      result = { ok: false, error: failureOf(error), notes: notes() };
    }
    const shown = flagged(this.mask({ ...result, ...(report.runtime && { runtime: report.runtime }) }));
    this.record({ tool: `debugpy_${operation.name}`, input, client, startedAt, authorization }, shown);
    return shown;
  }

  private newCall(
    signal: AbortSignal,
    authorization: Authorization,
    report: Report,
    { timeout = Infinity, onProgress, onLine, editors }: CallOptions,
  ): Call {
    const endsAt = performance.now() / 1000 + timeout;
    const isMasked = this.settings.redact !== false;
    const maskLine = isMasked ? this.redactor.lines() : (line: string) => line;
    const targets = new Map<string, Target>();
    const onConnect = (identity: RuntimeIdentity) => {
      report.runtime = identity;
    };
    const call: Call = {
      signal,
      settings: this.settings,
      isMasked,
      sessions: this.sessions,
      background: this.background,
      kept: this.kept,
      patches: this.patches,
      editors,
      target(text, scope) {
        const key = JSON.stringify([text, scope]);
        const target = targets.get(key) ?? parseTarget(text, scope, onConnect);
        targets.set(key, target);
        return target;
      },
      list: async (scope) => (await connectTo(runtimeToList(scope), scope, onConnect)).list(signal),
      authorize: (operation, input) => authorization.authorize(operation, input, call),
      admit: (target) => authorization.admit(target),
      offers: (operation, input) => this.offers(operation, input),
      // Whatever outlasts a call with the effect `execute` can evaluate code, so the rules for `evaluate` apply to it.
      allows: (effect) => this.gate.isFree({ tool: effect === "execute" ? "evaluate" : "attach", effect }),
      conceal: (environment) => this.redactor.known.learn(environment),
      masking: (sources) => (isMasked ? this.redactor.alsoHiding(sources) : (value) => value),
      note: (text) => report.notes.push(text),
      carry: (each) => report.carried.push(each),
      progress: (text) => onProgress?.(this.mask(text)),
      emit: (line) => onLine?.(maskLine(line)),
      patience: (seconds) =>
        Math.max(0, Math.min(seconds, endsAt - performance.now() / 1000 - Math.min(ANSWERING_S, timeout / 5))),
    };
    return call;
  }

  /** A worker's own environment has what its configuration only refers to, such as a pod's Secrets. */
  private learnFromSessions(): void {
    for (const { inspection } of this.sessions.all.flatMap(({ session }) => session.debuggees)) {
      if (!inspection || this.learnt.has(inspection)) continue;
      this.learnt.add(inspection);
      for (const { env } of [inspection.instance.config, ...inspection.workers]) this.redactor.known.learn(env);
    }
  }

  /** Writes the call's line in the audit log. It is masked even where results are not. */
  private record(
    call: { tool: string; input: object; client?: string; startedAt: number; authorization?: Authorization },
    result: Result,
  ): void {
    try {
      this.options.audit?.write(
        this.redactor.data({
          time: new Date(call.startedAt).toISOString(),
          client: call.client,
          tool: call.tool,
          effect: call.authorization?.effect,
          arguments: call.input,
          approved: call.authorization?.approved,
          outcome: result.ok ? "ok" : result.error.code,
          duration_ms: Date.now() - call.startedAt,
        }),
      );
    } catch (error) {
      result.notes.push(messageOf(error)); // the work is done, so its result must not be lost
    }
  }
}

function cancelled({ name }: Operation): PodbreakError {
  return new PodbreakError("TIMEOUT", `${name} was cancelled.`, { hint: "Call it again if it is still wanted." });
}
