import { relative } from "node:path";
import type { PreparedPatch } from "../agent/patch-protocol.js";
import { hasCode, messageOf, PodbreakError } from "../errors.js";
import { mention } from "../hints.js";
import { SerialQueue, whenAborted } from "../waiting.js";
import { applicationRoots, type Debuggee, nameOf, noteFaults, OWNER } from "../workers/debuggee.js";
import { TargetWorkers, type TargetWorkersOptions } from "../workers/target-workers.js";
import { Differences, type PatchTexts, remoteOf } from "./differences.js";
import { notesOn, outcomeOf } from "./outcome.js";
import type { PatchOutcome } from "./shapes.js";

export interface ApplyOptions {
  /** Paths in the checkout. With none, all that differ. */
  files: readonly string[];
  /** Gets what is about to change, once every worker has accepted it. */
  announce(outcome: PatchOutcome): void;
  signal: AbortSignal;
}

/** One patch in every worker of a target, or in none. It lasts as long as the streams to them do. */
export class LivePatch {
  /** Settles once it has ended, for whatever reason. */
  readonly ended: Promise<void>;
  private readonly differences: Differences;
  private readonly workers: TargetWorkers;
  private readonly joined = new Set<Debuggee>();
  private readonly ending = new AbortController();
  private texts: PatchTexts = new Map();
  /** The files that calls have named so far. Unset once a call has asked for all files. */
  private named: string[] | undefined = [];
  private hasEffect = false;
  private readonly queue = new SerialQueue();

  constructor(
    private readonly options: TargetWorkersOptions,
    private readonly note: (text: string) => void,
  ) {
    this.workers = new TargetWorkers({ ...options, needs: "start_patch" });
    this.differences = new Differences(options.checkout);
    this.ended = whenAborted(this.ending.signal).then(() => this.workers.close());
  }

  /** Whether any worker runs other code than it loaded, or will once it imports a file. */
  get isLive(): boolean {
    return this.hasEffect && this.isOpen;
  }

  get isOpen(): boolean {
    return !this.ending.signal.aborted;
  }

  get debuggees(): Debuggee[] {
    return [...this.joined].filter(({ backend }) => backend.isOpen);
  }

  /** Attaches, and changes nothing. It fails unless every running worker can be reached. */
  async start(signal: AbortSignal): Promise<void> {
    const notes: string[] = [];
    let note: (text: string) => void = (text) => notes.push(text);
    await this.workers.start(
      {
        onAttach: (debuggee, signal) => this.join(debuggee, signal),
        note: (text) => note(text),
        onUnreachable: () => this.isLive && this.fail("a worker could not be given it"),
      },
      signal,
    );
    const missed = this.workers.failures.find(({ error }) => !hasCode(error, "TARGET_NOT_RUNNING"));
    if (missed) {
      await this.close();
      const { code, message, hint } = missed.error;
      throw new PodbreakError(
        code,
        `A patch needs every worker, and one of ${missed.instance} is out of reach. ${message}`,
        { hint },
      );
    }
    note = this.note;
    notes.forEach(note);
  }

  /** Patches every worker. If one refuses, none changes, and the patch that was live stays. */
  apply({ files, announce, signal }: ApplyOptions): Promise<PatchOutcome> {
    return this.queue.run(async () => {
      const { debuggees } = this;
      this.requireMapped(debuggees, files);
      const named = this.named && files.length > 0 ? [...new Set([...this.named, ...files])] : undefined;
      const texts = await this.differences.texts(debuggees, named, this.texts.keys());
      const answers = await Promise.allSettled(debuggees.map((each) => this.prepare(each, texts)));
      const failure = answers.find(({ status }, index) => status === "rejected" && debuggees[index]?.backend.isOpen);
      const prepared = answers.flatMap((each) => (each.status === "fulfilled" ? [each.value] : []));
      const outcome = outcomeOf(prepared, this.debuggees);
      if (failure || outcome.refused.length > 0 || signal.aborted || prepared.length === 0) {
        await Promise.allSettled(debuggees.map(({ backend }) => backend.call("discard_patch", {})));
        signal.throwIfAborted();
        if (failure?.status === "rejected") throw failure.reason;
        if (prepared.length === 0) throw noWorker();
        return outcome;
      }

      announce(outcome);
      await Promise.all(debuggees.map((each) => this.commit(each)));
      const waiting = [...texts.keys()].filter((file) => prepared.every(({ unloaded }) => unloaded.includes(file)));
      [this.texts, this.named] = [texts, named];
      this.hasEffect = outcome.patched.length + outcome.names.length + waiting.length > 0;
      const withoutEarlierText = await this.differences.withoutEarlierText(texts);
      for (const text of notesOn(prepared, waiting.map(this.shown), withoutEarlierText.map(this.shown)))
        this.note(text);
      return outcome;
    });
  }

  /** Each agent puts the old code back before it answers. */
  close(): Promise<void> {
    this.ending.abort();
    return this.ended;
  }

  private readonly shown = (file: string) => relative(this.options.checkout.root, file);

  private async join(debuggee: Debuggee, signal: AbortSignal): Promise<void> {
    const { backend } = debuggee;
    noteFaults(debuggee, this.note);
    backend.once("close", () => this.joined.delete(debuggee));
    backend.on("event", async (event) => {
      if (event.event !== "patch_ended") return;
      if (!event.refusal) return this.fail("another podbreak asked for that");
      const { file, line, reason } = event.refusal;
      const local = await debuggee.sources.toLocal(file, line);
      this.fail(`${nameOf(debuggee)} has now imported ${this.shown(local.file)}, and refused line ${line}. ${reason}`);
    });
    await backend.call("start_patch", { owner: OWNER, roots: applicationRoots(debuggee) }, signal);
    await this.differences.addWorker(debuggee, signal);
    await this.queue.run(async () => {
      this.joined.add(debuggee);
      if (this.texts.size === 0) return;
      const unknown = await this.differences.unknownIn(debuggee, this.texts);
      if (unknown) return this.fail(`${debuggee.instance} runs another version of ${this.shown(unknown)}`);
      const [refusal] = (await this.prepare(debuggee, this.texts)).refused;
      if (!refusal) return this.commit(debuggee);
      this.fail(`${nameOf(debuggee)} refused ${this.shown(refusal.file)}:${refusal.line}. ${refusal.reason}`);
    });
  }

  /** Has a worker check the patch without applying it. The answer has the checkout's paths. */
  private async prepare(debuggee: Debuggee, texts: PatchTexts): Promise<PreparedPatch> {
    const { files, locals } = await this.differences.filesFor(debuggee, texts);
    const answer = await debuggee.backend.call("prepare_patch", { files }, this.ending.signal);
    const added = new Set(files.flatMap(({ file, is_new }) => (is_new ? [file] : [])));
    const local = <Entry extends { file: string }>(entries: Entry[]) =>
      entries.map((entry) => ({ ...entry, file: locals.get(entry.file) ?? entry.file }));
    return {
      ...answer,
      functions: local(answer.functions),
      names: local(answer.names),
      refused: local(answer.refused),
      unloaded: answer.unloaded.flatMap((file) => (added.has(file) ? [] : (locals.get(file) ?? []))),
    };
  }

  /** Other workers may have committed already, so a failure here ends the whole patch. */
  private async commit(debuggee: Debuggee): Promise<void> {
    try {
      await debuggee.backend.call("commit_patch", {});
    } catch (error) {
      if (!debuggee.backend.isOpen) return;
      this.fail(`${nameOf(debuggee)} failed: ${messageOf(error)}`);
      throw error;
    }
  }

  private requireMapped([first]: Debuggee[], files: readonly string[]): void {
    if (!first) throw noWorker();
    const unmapped = first.sources.mappings.length === 0 ? "" : files.find((file) => !remoteOf(first, file));
    if (unmapped === undefined) return;
    throw new PodbreakError("SOURCE_NOT_MAPPED", `${unmapped || "The checkout"} has no counterpart in the container.`, {
      hint: `Pass the checkout with ${mention.setting("source")}, or add a mapping with ${mention.setting("path_mappings")}.`,
    });
  }

  private fail(why: string): void {
    if (this.isOpen) this.note(`The patch has ended in every worker, because ${why.replace(/\.?$/, ".")}`);
    void this.close();
  }
}

function noWorker(): PodbreakError {
  return new PodbreakError("TARGET_NOT_RUNNING", "No worker is there to take the patch.", {
    hint: "Try again once the service is up.",
    retryable: true,
  });
}
