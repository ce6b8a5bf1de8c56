import { addAbortSignal, Readable } from "node:stream";
import { PodbreakError } from "../../errors.js";
import type { LogLine, LogOptions } from "../instance.js";
import { LogLineSplitter, timestampedLines } from "../log-lines.js";
import { lastLines } from "../tail.js";
import type { Engine } from "./engine.js";
import { demultiplex } from "./multiplex.js";

export async function* containerLogs(
  engine: Engine,
  container: { id: string; tty: boolean; startedAt: string },
  options: LogOptions,
  signal: AbortSignal,
): AsyncGenerator<LogLine> {
  const seconds = (date: Date) => (date.getTime() / 1000).toFixed(3);
  const query = {
    stdout: true,
    stderr: true,
    timestamps: true,
    follow: options.follow ?? false,
    // The engine takes the tail before it applies `until`, which would leave nothing of an earlier run.
    tail: options.previous ? "all" : (options.tail ?? "all"),
    ...(options.since && { since: seconds(options.since) }),
    ...(options.previous && { until: seconds(new Date(container.startedAt)) }),
  };
  // dockerode's own `logs` holds the whole log in memory unless it follows.
  const body = await engine.stream(
    { path: `/containers/${container.id}/logs?`, method: "GET", options: query },
    signal,
  );
  if (!(body instanceof Readable)) return;
  addAbortSignal(signal, body);
  try {
    const lines = container.tty ? timestampedLines(body) : separateStreams(body);
    yield* options.previous && options.tail !== undefined ? await lastLines(options.tail, lines) : lines;
  } catch (cause) {
    signal.throwIfAborted();
    throw new PodbreakError("RUNTIME_UNREACHABLE", "The log stream broke.", { hint: "Try again.", cause });
  } finally {
    body.destroy();
  }
}

/** A long line on stdout may be interrupted by one on stderr. */
async function* separateStreams(body: Readable): AsyncGenerator<LogLine> {
  const splitters = new Map<number, LogLineSplitter>();
  for await (const [stream, bytes] of demultiplex(body)) {
    const splitter = splitters.get(stream) ?? new LogLineSplitter(true);
    splitters.set(stream, splitter);
    yield* splitter.push(bytes);
  }
  for (const splitter of splitters.values()) yield* splitter.end();
}
