import type { RecorderSettings } from "../agent/protocol.js";
import type { RawRecording, RequestFilter } from "../agent/request-protocol.js";
import type { PodbreakError } from "../errors.js";
import { mention } from "../hints.js";
import type { Location } from "../inspect/source/location.js";
import { describeRequests, explainRequests } from "../probes/requests/words.js";
import { ARMING_MARGIN_S, type WaitingOptions, WaitingProbe } from "../probes/waiting-probe.js";
import { explainLine } from "../probes/why-not-hit.js";
import { applicationRoots, type Debuggee, OWNER, resolveLocation } from "../workers/debuggee.js";
import { FORMAT, type RecordingFile } from "./format.js";
import { masked, textsByOrigin, translate } from "./translate.js";

export const DEFAULT_TURNS = 5;

export interface RecordOptions<Result> extends WaitingOptions {
  requests: RequestFilter;
  /** The function whose next call is recorded. With none, a request is. */
  at?: Location;
  onlyRaising: boolean;
  turns: number;
  recordingId: string;
  /** Keeps or saves the recording, and gives the result. */
  deliver(file: RecordingFile): Promise<Result>;
}

/** Arms a recorder in every worker, and takes the first recording that one sends. */
export class RecordProbe<Result> extends WaitingProbe<RecordOptions<Result>, Result> {
  private first: { debuggee: Debuggee; raw: RawRecording } | undefined;
  private place: { name: string; drifted: boolean } | undefined;

  constructor(options: RecordOptions<Result>) {
    super(options, "start_recorder");
  }

  get hasAny(): boolean {
    return this.first !== undefined;
  }

  protected get isDone(): boolean {
    return this.hasAny;
  }

  protected async arm(debuggee: Debuggee, signal: AbortSignal): Promise<void> {
    const { at, requests, onlyRaising, turns, masked, seconds, note } = this.options;
    const { backend, sources } = debuggee;
    const asked = at && (await resolveLocation(at, debuggee));
    const place = asked && (await sources.toRemote(asked.file, asked.line));
    this.endOnPatch(debuggee, place ? [place] : []);
    backend.on("event", (event) => {
      if (event.event !== "recorded") return;
      this.first ??= { debuggee, raw: event.recording };
      this.changes.changed();
    });
    const settings: RecorderSettings = {
      roots: applicationRoots(debuggee),
      place: place ? { file: place.file, line: place.line } : null,
      requests: this.filter ?? requests,
      only_raising: onlyRaising,
      turns,
      masked,
      expires_in: seconds + ARMING_MARGIN_S,
    };
    await backend.call("start_recorder", { probe: this.id, owner: OWNER, settings }, signal);
    if (!asked || !place) return;
    this.place = { name: `${asked.file}:${asked.line}`, drifted: place.drifted };
    if ((await this.report(debuggee, false, signal)).traces)
      note(
        `On Python ${debuggee.hello.python} waiting at this place needs tracing, which slows the service until it ends.`,
      );
  }

  protected describe(): string {
    const { requests, at } = this.options;
    if (!at) return describeRequests(requests);
    const call = `a call of ${"function" in at ? at.function : this.place?.name}`;
    return requests.is_required ? `${call} in ${describeRequests(requests)}` : call;
  }

  protected async collect(signal: AbortSignal): Promise<Result | undefined> {
    // With no finished recording, one that is still under way is taken. It shows where a request hangs.
    if (!this.first) await this.ask((debuggee) => this.report(debuggee, true, signal));
    if (!this.first) return undefined;
    const { debuggee, raw } = this.first;
    const { checkout, recordingId, note, deliver } = this.options;
    const recorded = await translate(raw, { debuggee, root: checkout.root, note });
    const mask = this.maskFor(raw.request, raw.secrets, textsByOrigin(recorded));
    if (recorded.steps.length === 0) {
      const advice = `If it should have, check ${mention.setting("source")}.`;
      note(`The request ran none of the application's code. ${this.likelyReason() ?? advice}`);
    }
    return deliver({
      format: FORMAT,
      id: recordingId,
      recorded_at: new Date().toISOString(),
      instance: debuggee.instance,
      pid: debuggee.pid,
      python: debuggee.hello.python,
      ...(raw.request && { request: this.keep(raw.request, mask) }),
      ...masked(recorded, mask),
    });
  }

  async whyNothing(signal: AbortSignal): Promise<PodbreakError> {
    const reports = await this.ask((debuggee) => this.report(debuggee, false, signal));
    const total = (field: "recorded" | "missed" | "unseen") => reports.reduce((sum, each) => sum + each[field], 0);
    const { requests } = this.options;
    const [tallies, lines] = [reports.map((each) => each.requests), reports.flatMap(({ line }) => line ?? [])];
    const reasons = [
      requests.is_required && explainRequests(tallies, requests),
      this.place && !lines.some(({ reached }) => reached) && explainLine(this.place.name, lines, this.place.drifted),
      total("recorded") > 0 &&
        `Recordings that were begun, and did not qualify or have not ended: ${total("recorded")}.`,
      total("missed") > 0 &&
        `Requests that qualified while their worker was recording another, or resting from that: ${total("missed")}. Narrow the choice with ${mention.argument("only")}.`,
      total("unseen") > 0 && "Another tracer holds the trace function of a thread, which could not be recorded.",
    ];
    return this.timeout(
      "Nothing was recorded.",
      reasons.filter((each) => typeof each === "string"),
    );
  }

  private report({ backend }: Debuggee, finish: boolean, signal: AbortSignal) {
    return backend.call("recorder_report", { probe: this.id, finish }, signal);
  }
}
