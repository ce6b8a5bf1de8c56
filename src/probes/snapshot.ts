import type { RawCapture, SnapshotSettings } from "../agent/protocol.js";
import { hasCode, PodbreakError } from "../errors.js";
import { mention } from "../hints.js";
import type { Location } from "../inspect/source/location.js";
import { Changes, withDeadline } from "../waiting.js";
import { applicationRoots, type Debuggee, nameOf, noteFaults, OWNER, resolveLocation } from "../workers/debuggee.js";
import { TargetWorkers, type TargetWorkersOptions } from "../workers/target-workers.js";
import { driftNote, evaluationsOf, localCapture } from "./captures.js";
import { type HttpRequest, sendRequest, servicePort } from "./request.js";
import type { Capture } from "./shapes.js";
import { explainLine, explainRaises } from "./why-not-hit.js";

/** Work that a request sets off may run just after its answer. */
const AFTER_REQUEST_S = 1;
/** How long to let our own request finish once there are enough captures. */
const FINISH_REQUEST_S = 2;
/** The bytes that the variables of one capture may take, and of all together. */
const CAPTURE_BYTES = 12_000;
const ALL_CAPTURES_BYTES = 120_000;

export interface SnapshotOptions extends TargetWorkersOptions {
  at: readonly Location[];
  exception?: string;
  /** The line is known to raise at times. A pass that does is then captured in place of the first. */
  prefersFailure?: boolean;
  condition?: string;
  expressions: readonly string[];
  hits: number;
  masked: boolean;
  seconds: number;
  request?: HttpRequest;
  /** Where to send the request. By default, the port that the workers listen on. */
  port?: number;
  note(text: string): void;
  progress(text: string): void;
}

/** Captures stacks and locals on all workers without pausing any, then leaves. No capture at all is a TIMEOUT. */
export async function takeSnapshots(options: SnapshotOptions, signal: AbortSignal): Promise<Capture[]> {
  const probe = new SnapshotProbe(options);
  const workers = new TargetWorkers({ ...options, needs: "start_snapshot" });
  await workers.start({ onAttach: (debuggee, signal) => probe.arm(debuggee, signal), note: options.note }, signal);
  try {
    const outcome = await probe.collect(workers.debuggees, signal);
    const captures = await probe.best(signal);
    if (captures.length === 0) throw await probe.whyNothing(workers.debuggees, outcome, signal);
    if (outcome) options.note(outcome);
    if (probe.switchedOff) options.note(probe.switchedOff);
    else if (captures.length < options.hits)
      options.note(`Only ${captures.length} of ${options.hits} hits came in time.`);
    return captures;
  } finally {
    await workers.close();
  }
}

/** One snapshot, armed in every worker. */
class SnapshotProbe {
  private readonly captures: Promise<Capture>[] = [];
  /** The pass that raised, which a second probe watches for. */
  private failure: Promise<Capture> | undefined;
  private watchesForFailure = false;
  /** Set once a worker has switched the snapshot off. The others would soon do so too. */
  switchedOff: string | undefined;
  private readonly id = crypto.randomUUID();
  private readonly changes = new Changes();
  /** Each location in the checkout's terms, where it bound. */
  private places: { name: string; drifted: boolean }[] = [];

  constructor(private readonly options: SnapshotOptions) {}

  async arm(debuggee: Debuggee, signal: AbortSignal): Promise<void> {
    const { at, exception = null, condition = null, expressions, hits, seconds, note } = this.options;
    const { backend, sources } = debuggee;
    const asked = await Promise.all(at.map((location) => resolveLocation(location, debuggee)));
    const places = await Promise.all(asked.map(({ file, line }) => sources.toRemote(file, line)));
    noteFaults(debuggee, note);
    backend.on("event", (event) => {
      if (event.event === "snapshot_off") {
        this.switchedOff ??= `The snapshot was switched off: in ${nameOf(debuggee)}, ${event.reason}.`;
        this.changes.changed();
      }
      if (event.event !== "captured") return;
      if (event.probe !== this.id) this.failure ??= this.translate(debuggee, event.capture);
      else if (this.captures.length < hits) this.captures.push(this.translate(debuggee, event.capture));
      this.changes.changed();
    });
    // The wait begins only once every worker is armed.
    const settings: SnapshotSettings = {
      roots: applicationRoots(debuggee),
      places: places.map(({ file, line }) => ({ file, line })),
      exception,
      only_failing: false,
      condition,
      expressions: [...expressions],
      hits,
      room: Math.min(CAPTURE_BYTES, Math.floor(ALL_CAPTURES_BYTES / hits)),
      masked: this.options.masked,
      expires_in: seconds + 30,
    };
    await backend.call("start_snapshot", { probe: this.id, owner: OWNER, settings }, signal);
    const tracesFailures = await this.watchForFailure(debuggee, settings, signal);

    const { lines, traces } = await backend.call("snapshot_report", { probe: this.id }, signal);
    if (traces || tracesFailures)
      note(`On Python ${debuggee.hello.python} this snapshot needs tracing, which slows the service until it ends.`);
    this.places = await Promise.all(
      places.map(async (place, index) => {
        const local = await sources.toLocal(place.file, lines[index]?.line ?? place.line);
        if (place.drifted) note(driftNote(local.file, place.file));
        return { name: `${local.file}:${local.line}`, drifted: place.drifted };
      }),
    );
  }

  /** Waits for the hits. Returns what became of the request, if one was to be sent. */
  async collect([debuggee]: Debuggee[], signal: AbortSignal): Promise<string | undefined> {
    const { request, seconds, hits, progress } = this.options;
    const enough = () => this.captures.length >= hits || this.switchedOff;
    const inspection = debuggee?.inspection;
    if (!request || !inspection) {
      progress(`Armed. Waiting for ${this.describe()}`);
      await this.changes.until(enough, seconds, signal);
      return undefined;
    }
    const port = this.options.port ?? servicePort(inspection);
    progress(`Armed. Sending ${request.method} ${request.path}`);
    let answered = false;
    const giveUp = new AbortController();
    const sent = withDeadline(
      seconds,
      () => undefined,
      signal,
      (limited) => sendRequest(inspection, port, request, AbortSignal.any([limited, giveUp.signal])),
    ).finally(() => {
      answered = true;
      this.changes.changed();
    });
    sent.catch(() => {}); // it is awaited below
    await this.changes.until(() => enough() ?? (answered || undefined), seconds, signal);
    await this.changes.until(() => answered || undefined, FINISH_REQUEST_S, signal);
    giveUp.abort();
    const outcome = await sent;
    await this.changes.until(enough, AFTER_REQUEST_S, signal);
    return outcome;
  }

  /** Call after `collect`. */
  async best(signal: AbortSignal): Promise<Capture[]> {
    if (!this.watchesForFailure || this.captures.length === 0) return Promise.all(this.captures);
    await this.changes.until(() => this.failure && true, AFTER_REQUEST_S, signal);
    if (this.failure) return [await this.failure];
    this.options.note(`This pass was not seen to raise. ${mention.argument("exception")} waits for one that does.`);
    return Promise.all(this.captures);
  }

  async whyNothing(debuggees: Debuggee[], outcome: string | undefined, signal: AbortSignal): Promise<PodbreakError> {
    if (this.switchedOff) {
      return new PodbreakError("LIMIT_EXCEEDED", `Nothing was captured. ${this.switchedOff}`, {
        hint: "Use a condition that does less work.",
      });
    }
    const answers = await Promise.allSettled(
      debuggees.map(({ backend }) => backend.call("snapshot_report", { probe: this.id }, signal)),
    );
    const reports = answers.flatMap((answer) => (answer.status === "fulfilled" ? [answer.value] : []));
    const blindSpots = reports.flatMap((report) => report.blind_spots);
    const reasons = this.places.map(({ name, drifted }, index) =>
      explainLine(
        name,
        reports.flatMap(({ lines }) => lines[index] ?? []),
        drifted,
        blindSpots,
      ),
    );
    const { exception } = this.options;
    if (exception)
      reasons.push(
        explainRaises(
          exception,
          reports.map(({ raises }) => raises),
          blindSpots,
        ),
      );
    return new PodbreakError(
      "TIMEOUT",
      ["Nothing was captured.", ...(outcome ? [outcome] : []), ...reasons].join(" "),
      {
        hint: outcome
          ? "Check that this request takes that path."
          : `Allow more time, or have a request sent with ${mention.argument("request")} or ${mention.argument("replay")}.`,
        details: { reasons },
      },
    );
  }

  /** Says whether that takes tracing. It does before Python 3.12, and is then done only while our own request runs. */
  private async watchForFailure(debuggee: Debuggee, line: SnapshotSettings, signal: AbortSignal): Promise<boolean> {
    const { prefersFailure, hits, request } = this.options;
    const needsTracing = /^3\.(9|10|11)\./.test(debuggee.hello.python);
    if (!prefersFailure || hits > 1 || (needsTracing && !request)) return false;
    const start = { probe: `${this.id} failing`, owner: OWNER, settings: { ...line, only_failing: true } };
    try {
      await debuggee.backend.call("start_snapshot", start, signal);
    } catch (error) {
      if (hasCode(error, "ALREADY_ATTACHED")) return false; // another tool has the hook that this needs
      throw error;
    }
    this.watchesForFailure = true;
    return needsTracing;
  }

  private translate(debuggee: Debuggee, raw: RawCapture): Promise<Capture> {
    const { expressions, note } = this.options;
    const capture = localCapture(debuggee, raw, { firstFrame: 0, variable: (each) => each }, note).then((local) =>
      expressions.length > 0 ? { ...local, evaluations: evaluationsOf(raw, expressions) } : local,
    );
    capture.catch(() => {}); // it is awaited with the others
    return capture;
  }

  private describe(): string {
    return [...this.places.map(({ name }) => name), ...(this.options.exception ? [this.options.exception] : [])].join(
      ", ",
    );
  }
}
