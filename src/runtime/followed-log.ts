import { hasCode, messageOf, PodbreakError } from "../errors.js";
import { withDeadline } from "../waiting.js";
import type { LogLine, LogOptions } from "./instance.js";
import { gapIn, isSameLine, LogPosition } from "./log-position.js";
import { pause } from "./polling.js";
import { lastLines } from "./tail.js";

/** A runtime's access to the log of one run of a container. */
export interface LogSource {
  name: string;
  /** Resolves once the runtime has agreed. With `follow`, a last line that has no end is marked `mayBeCut`. */
  open(options: LogOptions, signal: AbortSignal): Promise<AsyncIterable<LogLine>>;
  /** Undefined while the run goes on. After that, its log, wherever that is now. */
  ended(signal: AbortSignal): Promise<Pick<LogSource, "open"> | undefined>;
}

/** A stream is checked after this much silence. The time doubles while the log stays quiet. */
const FIRST_CHECK_S = 5;
const QUIET_CHECK_S = 30;
/** It doubles further while reconnecting brings nothing, since an engine may need long to find the place in a large log. */
const SLOWEST_CHECK_S = 300;
/** How long any request but the stream itself may take. */
const REQUEST_LIMIT_S = 30;
const FIRST_RETRY_MS = 100;
const SLOWEST_RETRY_MS = 5000;
/** About five minutes. Tries are counted, not time, so that a laptop may sleep. */
const MAX_FAILURES = 64;

/** A run's log. One that is followed goes on through stalls and broken connections, until the run ends. */
export async function* readLog(source: LogSource, options: LogOptions, signal: AbortSignal): AsyncGenerator<LogLine> {
  if (options.follow && !options.previous) yield* new FollowedLog(source, options, signal).lines();
  else yield* await source.open({ ...options, follow: false }, signal);
}

class FollowedLog {
  private readonly position = new LogPosition();
  /** The log's last line at the start, which says where a tail ended. It resolves to undefined if that is unknown. */
  private start: Promise<{ last?: LogLine } | undefined> | undefined;
  private hasOpened = false;
  /** Set if the last stream ended without an error: the lines that it left unfinished, in case the log is removed. */
  private unended: LogLine[] | undefined;
  private isTroubled = false;
  private checkAfterS = FIRST_CHECK_S;
  /** Lines that have come, repeats included. */
  private received = 0;
  private isReaderBusy = false;
  /** Connections in a row that brought no new line. */
  private idle = 0;
  /** Connections in a row that could not be made. */
  private failures = 0;

  constructor(
    private readonly source: LogSource,
    private readonly options: LogOptions,
    private readonly signal: AbortSignal,
  ) {}

  async *lines(): AsyncGenerator<LogLine> {
    const { source, signal } = this;
    // The last line is fetched while the stream opens, so that it delays nothing.
    if (this.options.tail !== undefined)
      this.start = this.lastLine(source, signal).then(
        (last) => ({ last }),
        () => undefined,
      );
    for (;;) {
      try {
        const ended = this.hasOpened ? await this.ask((limited) => source.ended(limited), signal) : undefined;
        if (ended) return yield* this.remainder(ended);
        // The end of a stream proves nothing: proxies and the kubelet end them too.
        yield* this.connect();
      } catch (error) {
        if (signal.aborted || !this.hasOpened) throw error;
        if (this.unended && isGone(error)) return yield* this.unended;
        // FORBIDDEN is retried too, because the user may log in again meanwhile.
        if (!hasCode(error, "RUNTIME_UNREACHABLE", "TIMEOUT", "FORBIDDEN") || ++this.failures > MAX_FAILURES)
          throw error;
        if (this.failures > 1) this.tellTrouble(error);
      }
      await pause(Math.min(FIRST_RETRY_MS * 2 ** this.idle++, SLOWEST_RETRY_MS), signal);
    }
  }

  /** The new lines of one connection. */
  private async *connect(): AsyncGenerator<LogLine> {
    const wanted = this.hasOpened ? await this.resumption() : this.options;
    const connection = new AbortController();
    const abort = () => connection.abort(this.signal.reason);
    this.signal.throwIfAborted();
    this.signal.addEventListener("abort", abort);
    try {
      const open = () => this.source.open({ ...wanted, follow: true }, connection.signal);
      const lines = await (this.hasOpened ? withinLimit(open, connection) : open());
      this.hasOpened = true;
      this.unended = undefined;
      this.failures = 0;
      this.tellRecovery();
      this.untilStalled(connection.signal).then(
        () => connection.abort(unreachable("The log stream has stalled.")),
        () => {},
      );
      yield* this.unseen(lines);
    } finally {
      this.signal.removeEventListener("abort", abort);
      connection.abort();
    }
  }

  /** What the run wrote between the last connection and its end. */
  private async *remainder(log: Pick<LogSource, "open">): AsyncGenerator<LogLine> {
    const wanted = await this.resumption();
    const last = await this.lastLine(log, this.signal);
    this.tellRecovery();
    if (!isSameLine(last, this.position.last)) yield* this.unseen(await log.open(wanted, this.signal));
  }

  private async *unseen(lines: AsyncIterable<LogLine>): AsyncGenerator<LogLine> {
    const isNew = this.position.newLines(() => this.options.onTrouble?.(gapIn(this.source.name)));
    const unended: LogLine[] = [];
    for await (const line of lines) {
      this.received++;
      if (line.mayBeCut) unended.push(line);
      if (line.mayBeCut || !isNew(line)) continue;
      this.position.advance(line);
      this.idle = 0;
      this.checkAfterS = FIRST_CHECK_S;
      this.isReaderBusy = true;
      yield line;
      this.isReaderBusy = false;
    }
    this.unended = unended.filter(({ time = "" }) => time > (this.position.last?.time ?? ""));
  }

  /** The options with which a new connection goes on where the last one stopped. */
  private async resumption(): Promise<LogOptions> {
    const { since, tail, onTrouble } = this.options;
    const start = await this.start;
    if (await this.lastRead()) return { since: this.position.since };
    if (tail !== undefined && !start) onTrouble?.(gapIn(this.source.name));
    // All of a log that was empty at the start is new.
    return { since, tail: start && !start.last ? undefined : tail };
  }

  /** With a tail of no lines, the last line at the start counts as read. */
  private async lastRead(): Promise<LogLine | undefined> {
    const skipped = this.options.tail === 0 ? (await this.start)?.last : undefined;
    if (skipped && !this.position.last) this.position.advance(skipped);
    return this.position.last;
  }

  /** A stalled stream looks like a quiet one, so the log's last line is asked for apart from it. */
  private async untilStalled(signal: AbortSignal): Promise<void> {
    for (;;) {
      const before = this.received;
      const isSilent = () => this.received === before && !this.isReaderBusy;
      await pause(this.checkAfterS * 1000, signal);
      if (!isSilent()) continue;
      const isBehind = await this.isBehind(signal);
      if (!isSilent()) continue;
      this.checkAfterS = Math.min(this.checkAfterS * 2, isBehind ? SLOWEST_CHECK_S : QUIET_CHECK_S);
      if (isBehind) return;
    }
  }

  private async isBehind(signal: AbortSignal): Promise<boolean> {
    try {
      const last = await this.lastLine(this.source, signal);
      this.tellRecovery();
      // A log that has just been rotated is empty.
      return last !== undefined && !isSameLine(last, await this.lastRead());
    } catch (error) {
      if (isGone(error)) return true;
      // The stream is kept: it may be sound, as it is when only a token has expired.
      if (!signal.aborted) this.tellTrouble(error);
      return false;
    }
  }

  private lastLine(log: Pick<LogSource, "open">, signal: AbortSignal): Promise<LogLine | undefined> {
    const wanted = { tail: 1, since: this.options.since };
    return this.ask(async (limited) => (await lastLines(1, await log.open(wanted, limited)))[0], signal);
  }

  private ask<Answer>(question: (signal: AbortSignal) => Promise<Answer>, signal: AbortSignal): Promise<Answer> {
    return withDeadline(REQUEST_LIMIT_S, silence, signal, question);
  }

  private tellTrouble(error: unknown): void {
    if (!this.isTroubled)
      this.options.onTrouble?.(`Trying again to read the log of ${this.source.name}: ${messageOf(error)}`);
    this.isTroubled = true;
  }

  private tellRecovery(): void {
    if (this.isTroubled) this.options.onTrouble?.(`The log of ${this.source.name} can be read again.`);
    this.isTroubled = false;
  }
}

const isGone = (error: unknown) => hasCode(error, "TARGET_NOT_FOUND", "TARGET_NOT_RUNNING");
const unreachable = (message: string) => new PodbreakError("RUNTIME_UNREACHABLE", message, { hint: "Try again." });
const silence = () => unreachable(`No answer came in ${REQUEST_LIMIT_S} s.`);

/** Limits the time to open a stream. `withDeadline` does not serve, since the signal must go on covering the stream. */
function withinLimit<Lines>(open: () => Promise<Lines>, connection: AbortController): Promise<Lines> {
  const timer = setTimeout(() => connection.abort(silence()), REQUEST_LIMIT_S * 1000);
  return open().finally(() => clearTimeout(timer));
}
