import type { BreakpointBinding, BreakpointReport, ExceptionBreakpoint, LineBreakpoint } from "../agent/protocol.js";
import { PodbreakError, toPodbreakError } from "../errors.js";
import { mention } from "../hints.js";
import type { Location } from "../inspect/source/location.js";
import { driftNote } from "../probes/captures.js";
import { explainLine, explainRaises } from "../probes/why-not-hit.js";
import { plural } from "../spelling.js";
import { splitLines } from "../syntax/lines.js";
import { type Debuggee, resolveLocation } from "../workers/debuggee.js";
import { parseHitCondition } from "./hit-condition.js";
import { HitCount } from "./hit-count.js";
import type { Breakpoint } from "./shapes.js";

/** `exception` is a class's name, `raised`, `uncaught` or `user_uncaught`. */
export type Trigger = Location | { exception: string };

export interface BreakpointOptions {
  condition?: string;
  hitCondition?: string;
  logMessage?: string;
  /** Text that the line must have in the checkout. */
  expected?: string;
  owner?: string;
  isDisabled?: boolean;
}

/**
 * How long a worker may take to answer `skip_hits`. Native code can hold it up, while another worker's thread waits.
 */
const SKIP_HITS_MS = 1000;

type Placement = { file: string; line: number } | { exception: string };

/** One breakpoint, and where it is in each worker. Replicas differ during a rollout, and code changes on a reload. */
export class SessionBreakpoint {
  readonly shown: Breakpoint;
  /** The place that was named, before binding. It may be a container path. */
  asked = { file: "", line: 0 };
  readonly count: HitCount<Debuggee>;
  private drifted = false;
  private readonly placements = new WeakMap<Debuggee, Placement | PodbreakError>();
  private readonly bound = new WeakMap<Debuggee, Placement | PodbreakError>();

  constructor(
    number: number,
    private readonly trigger: Trigger,
    private readonly options: BreakpointOptions,
  ) {
    this.count = new HitCount(parseHitCondition(options.hitCondition), ({ backend }, until, period) =>
      backend
        .call("skip_hits", { breakpoint: this.shown.id, until, period }, AbortSignal.timeout(SKIP_HITS_MS))
        .catch(() => 0),
    );
    this.shown = {
      id: String(number),
      ...this.asked,
      ...("exception" in trigger && trigger),
      condition: options.condition || null,
      ...(options.hitCondition && { hit_condition: options.hitCondition }),
      ...(options.logMessage && { log_message: options.logMessage }),
      verified: false,
      dap_id: number,
      hits: 0,
      ...(options.owner && { owner: options.owner }),
      ...(options.isDisabled && { disabled: true }),
    };
  }

  describe(): Breakpoint {
    return { ...this.shown, hits: this.count.total };
  }

  refusalBy(debuggee: Debuggee): PodbreakError | undefined {
    const placement = this.placements.get(debuggee);
    return placement instanceof PodbreakError ? placement : undefined;
  }

  forgetPlace(debuggee: Debuggee): void {
    this.placements.delete(debuggee);
  }

  /** What to send to the debuggee's backend, unless it cannot be set there. */
  async requestFor(debuggee: Debuggee): Promise<LineBreakpoint | ExceptionBreakpoint | undefined> {
    if (this.shown.switched_off) return undefined;
    const placement = this.placements.get(debuggee) ?? (await this.place(debuggee).catch(toPodbreakError));
    this.placements.set(debuggee, placement);
    const { id, condition, log_message, disabled } = this.shown;
    const common = { id, condition, enabled: !disabled };
    if (placement instanceof PodbreakError) return undefined;
    if ("exception" in placement) return { ...common, exception: placement.exception };
    return { ...common, file: placement.file, line: placement.line, log_message: log_message ?? null };
  }

  /** Records where the backend bound it, or why it refused. */
  async bind(debuggee: Debuggee, answer: BreakpointBinding, note: (text: string) => void): Promise<void> {
    const placement = this.placements.get(debuggee);
    if (answer.error) this.placements.set(debuggee, answer.error);
    if (answer.error || !placement || this.bound.get(debuggee) === placement) return;
    const hasJoined = this.bound.has(debuggee);
    this.bound.set(debuggee, placement);
    if ("file" in placement) {
      const { file, line } = await debuggee.sources.toLocal(placement.file, answer.line ?? placement.line);
      Object.assign(this.shown, { file, line });
      if (this.drifted) note(driftNote(file, placement.file));
    }
    this.shown.verified = !this.shown.switched_off;
    if (!hasJoined) await this.count.join(debuggee);
  }

  whyNotHit(reports: readonly BreakpointReport[]): string {
    const { id, file, line, exception, hits, hit_condition, log_message, switched_off } = this.describe();
    if (switched_off) return `Breakpoint ${id} is switched off: ${switched_off}.`;
    if (this.shown.disabled) return `Breakpoint ${id} is disabled.`;
    if (log_message) return `Breakpoint ${id} only logs. See ${mention.operation("output")}.`;
    if (hit_condition && hits > 0)
      return `Breakpoint ${id} has had ${plural(hits, "hit")}, and stops at ${hit_condition}.`;
    const blindSpots = reports.flatMap((report) => report.blind_spots);
    return exception
      ? explainRaises(exception, reports, blindSpots)
      : explainLine(`${file}:${line}`, reports, this.drifted, blindSpots);
  }

  private async place(debuggee: Debuggee): Promise<Placement> {
    const { sources } = debuggee;
    if ("exception" in this.trigger) return this.trigger;
    // Looked up for each worker, so that a statement or a function is found again after an edit.
    const { file, line } = await resolveLocation(this.trigger, debuggee);
    this.asked = { file, line };
    const { drifted, ...remote } = await sources.toRemote(file, line);
    if (this.options.expected !== undefined)
      requireContent(this.options.expected, file, line, await sources.text(file));
    this.drifted = drifted;
    return remote;
  }
}

function requireContent(expected: string, file: string, line: number, text = ""): void {
  const squeeze = (code: string) => code.replace(/\s+/g, "");
  const lines = splitLines(text);
  const actual = lines[line - 1]?.trim() ?? "";
  if (squeeze(actual).includes(squeeze(expected))) return;
  const elsewhere = lines.flatMap((code, index) => (squeeze(code).includes(squeeze(expected)) ? [index + 1] : []));
  throw new PodbreakError(
    "INVALID_ARGUMENT",
    `Line ${line} of ${file} is \`${actual}\`, which is not what was expected.`,
    {
      hint:
        elsewhere.length > 0
          ? `That text is on line ${elsewhere.slice(0, 5).join(", ")}.`
          : `Read the file with ${mention.operation("source")}.`,
      details: { file, line, actual },
    },
  );
}
