import { posix } from "node:path";
import { isDeepStrictEqual } from "node:util";
import type { AgentMethod } from "../agent/protocol.js";
import type { RawRequest, RequestFilter } from "../agent/request-protocol.js";
import { cut } from "../cut.js";
import { hasCode, PodbreakError } from "../errors.js";
import { mention } from "../hints.js";
import { awaitedLater, Changes } from "../waiting.js";
import { type ChildChoice, childrenToFollow } from "../workers/child-choice.js";
import { type Debuggee, environmentsOf, type Greeted, noteFaults } from "../workers/debuggee.js";
import { TargetWorkers, type TargetWorkersOptions } from "../workers/target-workers.js";
import { type Mask, OWN_HEADER, original, shownRequest, shownResponse } from "./requests/captured.js";
import { likelyReason, wrongContentType } from "./requests/likely-reason.js";
import { completed, type Exchange, type HttpRequest, sendRequest, servicePort } from "./requests/sending.js";
import { visibleText } from "./requests/visible-text.js";
import type { Request, Response } from "./shapes.js";

/** Work that a request sets off may run just after its answer. */
const AFTER_REQUEST_S = 1;
/** How long to let our own request finish once the probe has what it waited for. */
const FINISH_REQUEST_S = 2;
/** A probe outlives the wait by this much, since the wait begins only once every worker is armed. */
export const ARMING_MARGIN_S = 30;
const QUOTED_BODY_CHARS = 200;
const REPLACED =
  "A new worker may have answered before it was armed. A request is never sent twice unasked, so ask again.";

/** Where a mask looks for secrets, which it then hides wherever else they turn up. */
export interface SecretSources {
  texts?: readonly string[];
  requests?: readonly HttpRequest[];
  /** Texts by name, as an environment has them. */
  environments?: readonly Readonly<Record<string, string>>[];
}

export interface WaitingOptions extends TargetWorkersOptions, ChildChoice {
  requests: RequestFilter | null;
  /** Sent once the probe is armed. */
  request?: HttpRequest;
  /** Whether the probe takes only that request. */
  isForOwnRequest?: boolean;
  /** Where to send the request. By default, the port that the workers listen on. */
  port?: number;
  masked: boolean;
  /** How long it may wait. */
  seconds: number;
  /** Gives a mask that also hides the secrets of these, wherever they turn up. */
  masking(sources: SecretSources): Mask;
  /** Keeps a request so that it can be sent again, and gives its id. */
  keep(request: HttpRequest, isWhole: boolean, status: number | null): string;
  note(text: string): void;
  progress(text: string): void;
}

/** A probe that is armed in every worker, may send a request, waits for something, and then leaves. */
export abstract class WaitingProbe<Options extends WaitingOptions, Result> {
  protected readonly id = crypto.randomUUID();
  protected readonly changes = new Changes();
  private readonly workers: TargetWorkers;
  private readonly giveUp = new AbortController();
  private sent: Promise<unknown> | undefined;
  private everArmed = 0;
  private outdated: PodbreakError | undefined;
  private isAnswered = false;
  private exchange: Exchange | undefined;
  private hasGivenReason = false;

  protected constructor(
    protected readonly options: Options,
    needs: AgentMethod,
  ) {
    this.workers = new TargetWorkers({ ...options, needs, children: childrenToFollow(options) });
  }

  /** Whether there is something to show, though perhaps not all that was asked for. */
  abstract get hasAny(): boolean;
  protected abstract get isDone(): boolean;
  protected abstract arm(debuggee: Debuggee, signal: AbortSignal): Promise<void>;
  /** What it waits for, in words. */
  protected abstract describe(): string;
  /** Undefined if nothing came. */
  protected abstract collect(signal: AbortSignal): Promise<Result | undefined>;
  /** The error for a wait in which nothing came. It says what the workers saw instead. */
  abstract whyNothing(signal: AbortSignal): Promise<PodbreakError>;

  /** Returns once every worker is armed. If that fails, nothing is left to close. */
  async start(signal: AbortSignal): Promise<void> {
    const { note, progress, request } = this.options;
    const onAttach = async (debuggee: Debuggee, signal: AbortSignal) => {
      noteFaults(debuggee, note);
      await this.arm(debuggee, signal).catch(withHintToNameFunction);
      if (!debuggee.isChild) this.everArmed++;
    };
    let hosts: Promise<string[] | undefined> | undefined;
    const onGreeting = ({ backend }: Greeted) => {
      if (request) hosts ??= backend.call("accepted_hosts", {}, signal).catch(() => undefined);
    };
    await this.workers.start({ onGreeting, onAttach, note }, signal);
    try {
      const [first] = this.debuggees;
      if (request && first?.inspection) await this.send(request, first, await hosts, signal);
      else progress(`Armed. Waiting for ${this.describe()}`);
    } catch (error) {
      await this.close();
      throw error;
    }
  }

  /** Waits, and then leaves. `enough` ends the wait early. Nothing at all is a TIMEOUT. */
  async finish(signal: AbortSignal, enough?: AbortSignal): Promise<Result & { response?: Response }> {
    const until = (isSo: () => boolean, seconds: number) =>
      this.changes.until(() => isSo() || undefined, seconds, signal);
    enough?.addEventListener("abort", () => this.changes.changed());
    try {
      const isOver = () => this.isDone || this.isAnswered || this.outdated !== undefined || enough?.aborted === true;
      const deadline = performance.now() / 1000 + this.options.seconds;
      const inTime = (seconds: number) => Math.max(0, Math.min(seconds, deadline - performance.now() / 1000));
      await until(isOver, this.options.seconds);
      if (this.sent) {
        await until(() => this.isAnswered, inTime(FINISH_REQUEST_S));
        await until(() => this.isDone, inTime(AFTER_REQUEST_S));
      }
      // The request is given up only afterwards, since a server may cancel it then, which the probe would show.
      const result = await this.collect(signal);
      this.giveUp.abort();
      await this.sent;
      if (!result) throw this.outdated ?? (await this.whyNothing(signal));
      if (this.exchange) this.options.note(this.exchange.outcome);
      const advice = this.exchange && !this.hasGivenReason && wrongContentType(this.exchange);
      if (advice) this.options.note(advice);
      const response = this.response();
      return { ...result, ...(response && { response }) };
    } finally {
      await this.close();
    }
  }

  protected get debuggees(): Debuggee[] {
    return this.workers.debuggees;
  }

  protected get filter(): RequestFilter | null {
    const { requests, isForOwnRequest } = this.options;
    if (!requests || !isForOwnRequest) return requests;
    return { ...requests, only: [{ header: OWN_HEADER, method: null, pieces: [this.id], has_query: false }] };
  }

  /** Hides the secrets of the workers' environment and of the request, also under other names. */
  protected maskFor(
    request: RawRequest | null | undefined,
    texts: string[] = [],
    named: Record<string, string>[] = [],
  ): Mask {
    const requests = [request && original(request), this.options.request].filter((each) => !!each);
    return this.options.masking({ texts, requests, environments: [...environmentsOf(this.debuggees), ...named] });
  }

  protected keep(raw: RawRequest, mask: Mask): Request {
    return shownRequest(this.options.keep(original(raw), raw.is_whole, raw.status), raw, mask);
  }

  /** Asks every worker, and leaves out those that fail, since a worker may have ended meanwhile. */
  protected async ask<T>(question: (debuggee: Debuggee) => Promise<T>): Promise<T[]> {
    const answers = await Promise.allSettled(this.debuggees.map(question));
    return answers.flatMap((answer) => (answer.status === "fulfilled" ? [answer.value] : []));
  }

  /** Ends the wait if a patch changes a file in which a line is watched, since that may then be another line. */
  protected endOnPatch({ backend, hello }: Debuggee, places: readonly { file: string }[]): void {
    const { patched } = hello;
    const textsOf = (texts: Record<string, string>, file: string) =>
      Object.entries(texts).flatMap(([path, text]) => (posix.basename(path) === posix.basename(file) ? text : []));
    backend.on("event", (event) => {
      if (event.event !== "patched") return;
      const moved = places.find(({ file }) => !isDeepStrictEqual(textsOf(event.texts, file), textsOf(patched, file)));
      if (!moved) return;
      this.outdated ??= new PodbreakError("SOURCE_DRIFT", `A patch changed ${moved.file} during the wait.`, {
        hint: "Ask again, for the code that runs now.",
      });
      this.changes.changed();
    });
  }

  protected likelyReason(): string | undefined {
    this.hasGivenReason = true;
    return this.exchange && likelyReason(this.exchange);
  }

  /** `reported` is what the workers that are still there have said. */
  protected timeout(headline: string, reported: string[]): PodbreakError {
    const { exchange } = this;
    const left = this.debuggees.filter(({ isChild }) => !isChild).length;
    const lost = `Workers that have ended meanwhile, so that what they saw is not known: ${this.everArmed - left}.`;
    const reasons = [
      ...(left > 0 ? reported : []),
      ...(this.everArmed > left ? [lost] : []),
      ...this.workers.blindSpots,
    ];
    const response = this.response();
    const words = visibleText(response?.body ?? "");
    const quoted = words ? [`The response says: ${cut(words, QUOTED_BODY_CHARS).replace(/\.?$/, ".")}`] : [];
    const otherwise = exchange?.isGivenUp ? "Allow more time." : "Check that this request takes that path.";
    const hint = exchange
      ? (this.likelyReason() ?? (this.everArmed > left ? REPLACED : otherwise))
      : `Allow more time, or have a request sent with ${mention.argument("request")} or ${mention.argument("replay")}.`;
    const message = [headline, ...(exchange ? [exchange.outcome] : []), ...reasons, ...quoted].join(" ");
    return new PodbreakError("TIMEOUT", message, { hint, details: { reasons, ...(response && { response }) } });
  }

  private response(): Response | undefined {
    return this.exchange?.response && shownResponse(this.exchange.response, this.maskFor(null));
  }

  private async send(
    request: HttpRequest,
    { inspection, backend }: Debuggee,
    hosts: string[] | undefined,
    signal: AbortSignal,
  ): Promise<void> {
    if (!inspection) return;
    const port = this.options.port ?? servicePort(inspection);
    const whole = completed(request, port, hosts ?? (await backend.call("accepted_hosts", {}, signal)));
    if (this.options.isForOwnRequest) whole.headers.push([OWN_HEADER, this.id]);
    this.options.progress(`Armed. Sending ${request.method} ${request.path}`);
    const sent = sendRequest(inspection, port, whole, this.giveUp.signal)
      .then((exchange) => (this.exchange = exchange))
      .finally(() => {
        this.isAnswered = true;
        this.changes.changed();
      });
    this.sent = awaitedLater(sent);
  }

  private close(): Promise<void> {
    this.giveUp.abort();
    return this.workers.close();
  }
}

function withHintToNameFunction(error: unknown): never {
  if (!hasCode(error, "UNSUPPORTED_APPLICATION")) throw error;
  throw new PodbreakError(error.code, error.message, {
    hint: `Name a function with ${mention.argument("at")}, and leave out the flags that choose requests.`,
  });
}
