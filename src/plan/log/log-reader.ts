import { FailureGroups, type LoggedFailure } from "../failures.js";
import { ProcessLogReader } from "./process-log-reader.js";
import { celeryRecord } from "./records/celery.js";
import { type LoggedRequest, type RequestTest, shapeOf } from "./requests.js";
import { readSavedLog } from "./saved/saved-log.js";
import { Unwrapper } from "./wrappers/unwrapper.js";
import type { WrappedLine } from "./wrappers/wrapper.js";

export interface LogSummary {
  lines: number;
  /** Whether it has no text at all. */
  isEmpty: boolean;
  /** Whether the log goes further back than what was read. */
  isTail?: boolean;
  /** The latest first. */
  failures: LoggedFailure[];
  /** One example of each kind of request (see `shapeOf`), the most frequent first. */
  traffic: { request: LoggedRequest; count: number }[];
  notes: string[];
}

const MAX_PROCESSES = 500;
const MAX_SHAPES = 2000;

/** Reads a log of any length in bounded memory. */
export class LogReader {
  private readonly unwrapper = new Unwrapper((line) => this.dispatch(line));
  private readonly readers = new Map<string, ProcessLogReader>();
  /**
   * For each origin, the Celery process that its last prefix named. Lines with no prefix are taken to be from it too.
   */
  private readonly processes = new Map<string, string>();
  private readonly groups: FailureGroups;
  private readonly traffic = new Map<string, { request: LoggedRequest; count: number }>();
  private latest: { origin: string; process: string | undefined; reader: ProcessLogReader } | undefined;
  private lines = 0;
  private isEmpty = true;

  /** With `isWanted`, what is known to belong to other requests is left out. */
  constructor(private readonly isWanted?: RequestTest) {
    this.groups = new FailureGroups(isWanted);
  }

  push(text: string, origin = "", time?: string): void {
    this.unwrapper.push({ text, origin, time, stream: undefined, partial: false });
  }

  end(): LogSummary {
    this.unwrapper.end();
    for (const reader of this.readers.values()) reader.end();
    const cut = this.unwrapper.cutLines;
    return {
      lines: this.lines,
      isEmpty: this.isEmpty,
      failures: this.groups.latestFirst(),
      traffic: [...this.traffic.values()].sort((a, b) => b.count - a.count),
      notes: cut > 0 ? [`${cut} log ${cut === 1 ? "line was" : "lines were"} cut at 1 MiB.`] : [],
    };
  }

  private dispatch({ text, origin, time }: WrappedLine): void {
    this.isEmpty &&= text.trim() === "";
    const celery = celeryRecord(text);
    if (celery && this.processes.size < MAX_PROCESSES) this.processes.set(origin, celery.process);
    const reader = this.readerOf(origin, this.processes.get(origin));
    reader.read(celery?.message ?? text, ++this.lines, time ?? celery?.time);
  }

  private readerOf(origin: string, process: string | undefined): ProcessLogReader {
    if (this.latest?.origin === origin && this.latest.process === process) return this.latest.reader;
    const key = process === undefined ? origin : `${origin} ${process}`;
    this.latest = { origin, process, reader: this.readers.get(key) ?? this.addReader(key, origin) };
    return this.latest.reader;
  }

  private addReader(key: string, origin: string): ProcessLogReader {
    if (this.readers.size >= MAX_PROCESSES) {
      for (const reader of this.readers.values()) reader.end();
      this.readers.clear();
    }
    const reader = new ProcessLogReader({
      incident: (incident) => this.groups.add(incident, origin),
      served: (request) => this.count(request),
    });
    this.readers.set(key, reader);
    return reader;
  }

  private count(request: LoggedRequest): void {
    if (this.isWanted?.(request) === false) return;
    const shape = shapeOf(request);
    const known = this.traffic.get(shape);
    if (known) known.count++;
    // A slice of a string keeps the whole chunk that it came from alive. A clone does not.
    else if (this.traffic.size < MAX_SHAPES)
      this.traffic.set(structuredClone(shape), { request: structuredClone(request), count: 1 });
  }
}

/** Reads a saved log. */
export async function readLog(
  chunks: AsyncIterable<Uint8Array> | Iterable<Uint8Array>,
  isWanted?: RequestTest,
): Promise<LogSummary> {
  const reader = new LogReader(isWanted);
  const notes = await readSavedLog(chunks, (text, origin, time) => reader.push(text, origin, time));
  const summary = reader.end();
  return { ...summary, notes: [...notes, ...summary.notes] };
}
