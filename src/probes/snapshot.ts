import type { RawCapture, SnapshotSettings } from "../agent/protocol.js";
import { hasCode, PodbreakError } from "../errors.js";
import { mention } from "../hints.js";
import type { Location } from "../inspect/source/location.js";
import { awaitedLater } from "../waiting.js";
import { applicationRoots, type Debuggee, nameOf, OWNER, resolveLocation } from "../workers/debuggee.js";
import { driftNote, evaluationsOf, localCapture } from "./captures.js";
import { describeRequests, explainRequests } from "./requests/words.js";
import type { Capture } from "./shapes.js";
import { SIGHTINGS } from "./sightings.js";
import { ARMING_MARGIN_S, type WaitingOptions, WaitingProbe } from "./waiting-probe.js";
import { explainLine, explainRaises } from "./why-not-hit.js";

/** How long after a line was captured to wait for a run of it that raises. */
const FAILURE_S = 1;
/** The bytes that the variables of one capture may take, of one that shows its request too, and of all together. */
const CAPTURE_BYTES = 12_000;
const WITH_REQUEST_BYTES = 5000;
const ALL_CAPTURES_BYTES = 120_000;

/** With no place and no exception, it captures the requests that end as `requests` says. */
export interface SnapshotOptions extends WaitingOptions {
  at: readonly Location[];
  exception?: string;
  /** The line is known to raise at times. A run of it that raises is then captured in place of the first. */
  prefersFailure?: boolean;
  condition?: string;
  expressions: readonly string[];
  hits: number;
}

/** Captures stacks and locals on all workers without pausing any. */
export class SnapshotProbe extends WaitingProbe<SnapshotOptions, { snapshots: Capture[] }> {
  private readonly captures: Promise<Capture>[] = [];
  /** The capture of a run that raised, which a second probe watches for. */
  private failure: Promise<Capture> | undefined;
  private watchesForFailure = false;
  /** Set once a worker has switched the snapshot off. The others would soon do so too. */
  private switchedOff: string | undefined;
  /** Each location in the checkout's terms, where it bound. */
  private places: { name: string; drifted: boolean }[] = [];

  constructor(options: SnapshotOptions) {
    super(options, "start_snapshot");
  }

  get hasAny(): boolean {
    return this.captures.length > 0;
  }

  protected get isDone(): boolean {
    return this.captures.length >= this.options.hits || this.switchedOff !== undefined;
  }

  protected async arm(debuggee: Debuggee, signal: AbortSignal): Promise<void> {
    const { at, exception = null, condition = null, expressions, hits, seconds, note } = this.options;
    const { backend, sources } = debuggee;
    const asked = await Promise.all(at.map((location) => resolveLocation(location, debuggee)));
    const places = await Promise.all(asked.map(({ file, line }) => sources.toRemote(file, line)));
    this.endOnPatch(debuggee, places);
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
    const settings: SnapshotSettings = {
      roots: applicationRoots(debuggee),
      places: places.map(({ file, line }) => ({ file, line })),
      exception,
      only_failing: false,
      condition,
      expressions: [...expressions],
      hits,
      room: Math.min(
        this.filter?.is_required ? WITH_REQUEST_BYTES : CAPTURE_BYTES,
        Math.floor(ALL_CAPTURES_BYTES / hits),
      ),
      masked: this.options.masked,
      expires_in: seconds + ARMING_MARGIN_S,
      requests: this.filter,
    };
    // The agent answers in order, so the report describes the snapshot that has just been started.
    const [, tracesFailures, { lines, traces }] = await Promise.all([
      backend.call("start_snapshot", { probe: this.id, owner: OWNER, settings }, signal),
      this.watchForFailure(debuggee, settings, signal),
      backend.call("snapshot_report", { probe: this.id }, signal),
    ]);
    if (traces || tracesFailures)
      note(`On Python ${debuggee.hello.python} this snapshot needs tracing, which slows the service until it ends.`);
    this.places = await Promise.all(
      places.map(async (place, index) => {
        const local = await sources.toLocal(place.file, lines[index]?.line ?? place.line);
        if (local.unverified) note(local.unverified);
        if (place.drifted) note(driftNote(local.file, place.file));
        return { name: `${local.file}:${local.line}`, drifted: place.drifted };
      }),
    );
  }

  protected async collect(signal: AbortSignal): Promise<{ snapshots: Capture[] } | undefined> {
    if (this.filter && !this.hasAny)
      await this.ask(({ backend }) => backend.call("flush_snapshot", { probe: this.id }, signal));
    if (!this.hasAny) return undefined;
    const { hits, note } = this.options;
    const snapshots = await this.best(signal);
    if (this.switchedOff) note(this.switchedOff);
    else if (snapshots.length < hits) note(`Only ${snapshots.length} of ${hits} hits came in time.`);
    return { snapshots };
  }

  private async best(signal: AbortSignal): Promise<Capture[]> {
    if (!this.watchesForFailure) return Promise.all(this.captures);
    await this.changes.until(() => this.failure && true, FAILURE_S, signal);
    if (this.failure) return [await this.failure];
    this.options.note(`This pass was not seen to raise. ${mention.argument("exception")} waits for one that does.`);
    return Promise.all(this.captures);
  }

  async whyNothing(signal: AbortSignal): Promise<PodbreakError> {
    if (this.switchedOff) {
      return new PodbreakError("LIMIT_EXCEEDED", `Nothing was captured. ${this.switchedOff}`, {
        hint: "Use a condition that does less work.",
      });
    }
    const reports = await this.ask(({ backend }) => backend.call("snapshot_report", { probe: this.id }, signal));
    const blindSpots = reports.flatMap((report) => report.blind_spots);
    const { exception, requests } = this.options;
    const reasons = this.places.map(({ name, drifted }, index) => {
      const lines = reports.flatMap((report) => report.lines[index] ?? []);
      const filtersByOutcome = requests?.status || requests?.slower_than;
      if (filtersByOutcome && lines.some((each) => each.reached > each.false + each.raised))
        return `${name} was reached, but in no request that qualified.`;
      return explainLine(name, lines, drifted, blindSpots);
    });
    const raises = reports.map((report) => report.raises);
    if (exception) reasons.push(explainRaises(exception, raises, blindSpots));
    else if (reasons.length === 0 && raises.some((each) => each.false + each.raised > 0))
      reasons.push(explainRaises("failure", raises));
    const tallies = reports.flatMap((report) => report.requests ?? []);
    if (requests?.is_required) reasons.unshift(explainRequests(tallies, requests));
    return this.timeout("Nothing was captured.", reasons);
  }

  /**
   * Starts the second probe, for a run of the line that raises, and returns whether that turned tracing on. Before
   * Python 3.12 it needs tracing, so it is started there only if podbreak sends the request itself.
   */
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
    if (raw.seen) note(SIGHTINGS[raw.seen]);
    const capture = localCapture(debuggee, raw, { firstFrame: 0, variable: (each) => each }, note).then((local) => {
      const whole = expressions.length > 0 ? { ...local, evaluations: evaluationsOf(raw, expressions) } : local;
      if (!raw.request) return whole;
      const mask = this.maskFor(raw.request);
      return { ...mask(whole), request: this.keep(raw.request, mask) };
    });
    return awaitedLater(capture);
  }

  protected describe(): string {
    const { exception, requests } = this.options;
    const what = [...this.places.map(({ name }) => name), ...(exception ? [exception] : [])].join(", ");
    return [what, requests?.is_required && describeRequests(requests)].filter(Boolean).join(" in ");
  }
}
