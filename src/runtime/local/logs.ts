import { createReadStream } from "node:fs";
import { stat } from "node:fs/promises";
import { setTimeout as delay } from "node:timers/promises";
import { PodbreakError } from "../../errors.js";
import { mention } from "../../hints.js";
import type { LogLine, LogOptions } from "../instance.js";
import { LogLineSplitter } from "../log-lines.js";
import { lastLines } from "../tail.js";

const FOLLOW_POLL_MS = 250;
/** How far back to start reading for each line of a tail. */
const BYTES_PER_LINE = 16 * 1024;

/** A process's output, where it goes to files. Reading a pipe or terminal would take the text from its real reader. */
export async function* outputOf(pid: number, options: LogOptions, signal: AbortSignal): AsyncGenerator<LogLine> {
  const files = new Map<number, OutputFile>();
  for (const path of [`/proc/${pid}/fd/1`, `/proc/${pid}/fd/2`]) {
    const status = await stat(path).catch(() => undefined);
    const start = status && options.tail !== undefined ? status.size - options.tail * BYTES_PER_LINE : 0;
    if (status?.isFile()) files.set(status.ino, new OutputFile(path, Math.max(start, 0)));
  }
  if (files.size === 0 || options.since || options.previous) {
    const reason = files.size === 0 ? "goes to no file" : "has no times and no earlier run";
    throw new PodbreakError("INVALID_ARGUMENT", `The output of process ${pid} ${reason}.`, {
      hint: `Redirect it to a file and use ${mention.argument("tail")}. ${mention.operation("breakpoint_plan", "logs")} reads a saved log.`,
    });
  }
  for (const file of files.values()) {
    yield* options.tail === undefined ? file.readOn() : await lastLines(options.tail, file.readOn());
    if (!options.follow) yield* file.splitter.end();
  }
  while (options.follow && (await stat(`/proc/${pid}/fd/1`).catch(() => undefined))) {
    for (const file of files.values()) yield* file.readOn();
    await delay(FOLLOW_POLL_MS, undefined, { signal });
  }
}

class OutputFile {
  readonly splitter = new LogLineSplitter(false);

  constructor(
    private readonly path: string,
    private offset: number,
  ) {}

  async *readOn(): AsyncGenerator<LogLine> {
    for await (const chunk of createReadStream(this.path, { start: this.offset })) {
      this.offset += chunk.length;
      yield* this.splitter.push(chunk);
    }
  }
}
