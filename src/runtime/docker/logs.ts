import { addAbortSignal, Readable } from "node:stream";
import { PodbreakError } from "../../errors.js";
import { type LogSource, readLog } from "../followed-log.js";
import type { LogLine, LogOptions } from "../instance.js";
import { LogLineSplitter, timestampedLines } from "../log-lines.js";
import { lastLines } from "../tail.js";
import type { Engine } from "./engine.js";
import { demultiplex } from "./multiplex.js";

/** One run of a container. All its runs share one log. */
interface Run {
  id: string;
  name: string;
  tty: boolean;
  startedAt: string;
}

export function containerLogs(
  engine: Engine,
  run: Run,
  options: LogOptions,
  signal: AbortSignal,
): AsyncIterable<LogLine> {
  const source: LogSource = {
    name: run.name,
    open: (wanted, signal) => openLog(engine, run, wanted, signal),
    async ended(signal) {
      const { State: now } = await engine.inspect(run.id, signal);
      if (now.StartedAt === run.startedAt) return now.Running && !now.Restarting ? undefined : source;
      const next = { ...run, startedAt: now.StartedAt };
      return { open: (wanted, signal) => openLog(engine, next, { ...wanted, previous: true }, signal) };
    },
  };
  return readLog(source, options, signal);
}

async function openLog(
  engine: Engine,
  run: Run,
  options: LogOptions,
  signal: AbortSignal,
): Promise<AsyncIterable<LogLine>> {
  const { follow = false, previous, since, tail } = options;
  const seconds = (date: Date) => (date.getTime() / 1000).toFixed(3);
  const query = {
    stdout: true,
    stderr: true,
    timestamps: true,
    follow,
    // The engine takes the tail before it applies `until`, which would leave nothing of an earlier run.
    tail: previous ? "all" : (tail ?? "all"),
    ...(since && { since: seconds(since) }),
    ...(previous && { until: seconds(new Date(run.startedAt)) }),
  };
  // dockerode's own `logs` holds the whole log in memory unless it follows.
  const answer = await engine.stream({ path: `/containers/${run.id}/logs?`, method: "GET", options: query }, signal);
  const body = addAbortSignal(signal, answer instanceof Readable ? answer : Readable.from([]));
  // An error must not count as unhandled before the reader below starts. That reader still gets it.
  body.on("error", () => {});
  return (async function* () {
    try {
      const lines = run.tty ? timestampedLines(body, follow) : separateStreams(body, follow);
      yield* previous && tail !== undefined ? await lastLines(tail, lines) : lines;
    } catch (cause) {
      signal.throwIfAborted();
      throw new PodbreakError("RUNTIME_UNREACHABLE", "The log stream broke.", { hint: "Try again.", cause });
    } finally {
      body.destroy();
    }
  })();
}

/** Splits each stream into lines by itself, since a long line on stdout may be interrupted by one on stderr. */
async function* separateStreams(body: Readable, isFollowed: boolean): AsyncGenerator<LogLine> {
  const splitters = new Map<number, LogLineSplitter>();
  for await (const [stream, bytes] of demultiplex(body)) {
    const splitter = splitters.get(stream) ?? new LogLineSplitter(true);
    splitters.set(stream, splitter);
    yield* splitter.push(bytes);
  }
  for (const splitter of splitters.values()) yield* splitter.end(isFollowed);
}
