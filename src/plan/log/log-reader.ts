import { type Failure, FailureGroups } from "../failures.js";
import { LineDecoder } from "./bytes.js";
import { celeryRecord } from "./records/celery.js";
import { type Request, shapeOf } from "./requests.js";
import { Unwrapper } from "./wrappers/unwrapper.js";
import type { Wrapped } from "./wrappers/wrapper.js";
import { Writer } from "./writer.js";

export interface LogSummary {
  lines: number;
  /** The latest first. */
  failures: Failure[];
  /** One request of each shape, the most frequent first. */
  traffic: { request: Request; count: number }[];
  notes: string[];
}

const MAX_WRITERS = 500;
const MAX_SHAPES = 2000;

/** Reads a log of any length in bounded memory. */
export class LogReader {
  private readonly unwrapper = new Unwrapper((line) => this.dispatch(line));
  private readonly writers = new Map<string, Writer>();
  /** The process that wrote each origin's last prefixed line, and so the unprefixed ones that follow. */
  private readonly processes = new Map<string, string>();
  private readonly groups = new FailureGroups();
  private readonly traffic = new Map<string, { request: Request; count: number }>();
  private lines = 0;

  push(text: string, origin = "", time?: string): void {
    this.unwrapper.push({ text, origin, time, stream: undefined, partial: false });
  }

  end(): LogSummary {
    this.unwrapper.end();
    for (const writer of this.writers.values()) writer.end();
    const { cut } = this.unwrapper;
    return {
      lines: this.lines,
      failures: this.groups.latestFirst(),
      traffic: [...this.traffic.values()].sort((a, b) => b.count - a.count),
      notes: cut > 0 ? [`${cut} log ${cut === 1 ? "line was" : "lines were"} cut at 1 MiB.`] : [],
    };
  }

  private dispatch({ text, origin, time }: Wrapped): void {
    const celery = celeryRecord(text);
    if (celery && this.processes.size < MAX_WRITERS) this.processes.set(origin, celery.process);
    const writer = this.writerOf(origin, this.processes.get(origin));
    writer.read(celery?.message ?? text, ++this.lines, time ?? (celery && text.slice(1, 24)));
  }

  private writerOf(origin: string, process: string | undefined): Writer {
    const key = process === undefined ? origin : `${origin} ${process}`;
    return this.writers.get(key) ?? this.addWriter(key, origin);
  }

  private addWriter(key: string, origin: string): Writer {
    if (this.writers.size >= MAX_WRITERS) {
      for (const writer of this.writers.values()) writer.end();
      this.writers.clear();
    }
    const writer = new Writer({
      incident: (incident) => this.groups.add(incident, origin),
      served: (request) => this.count(request),
    });
    this.writers.set(key, writer);
    return writer;
  }

  private count(request: Request): void {
    const shape = shapeOf(request);
    const known = this.traffic.get(shape);
    if (known) known.count++;
    // A slice of a string keeps the whole chunk that it came from alive. A clone does not.
    else if (this.traffic.size < MAX_SHAPES)
      this.traffic.set(structuredClone(shape), { request: structuredClone(request), count: 1 });
  }
}

/** Reads a saved log. */
export async function readLog(chunks: AsyncIterable<Uint8Array> | Iterable<Uint8Array>): Promise<LogSummary> {
  const reader = new LogReader();
  const decoder = new LineDecoder((line) => reader.push(line));
  for await (const chunk of chunks) decoder.write(chunk);
  decoder.end();
  return reader.end();
}
