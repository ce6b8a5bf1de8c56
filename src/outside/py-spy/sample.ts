import type { FoundWorker } from "../../workers/found-worker.js";
import type { OutsideFrame } from "../shapes.js";
import { runSpy } from "./run.js";

export interface SampledStack {
  /** Innermost first. */
  frames: OutsideFrame[];
  count: number;
}

export interface Sampling {
  /** A whole number. */
  seconds: number;
  /** Samples a second. */
  rate: number;
  /** Which threads count: all, those that are on a CPU, or the one that holds the GIL. */
  threads: "all" | "running" | "gil";
  isNative: boolean;
}

const THREADS = { all: ["--idle"], running: [], gil: ["--gil"] };

/** A sample is `lost` if a stack changes while it is being read. */
export async function sampleStacks(
  worker: FoundWorker,
  { seconds, rate, threads, isNative }: Sampling,
  signal: AbortSignal,
): Promise<{ stacks: SampledStack[]; lost: number; cpuSeconds: number; hasExited: boolean }> {
  const words = ["record", "--format=raw", `--duration=${seconds}`, `--rate=${rate}`, ...THREADS[threads]];
  const {
    output,
    remarks,
    cpu_seconds: cpuSeconds,
  } = await runSpy(worker, { arguments: words, isNative, seconds }, signal);
  const lost = Number(/Errors: (\d+)/.exec(remarks)?.[1] ?? 0);
  return { cpuSeconds, stacks: parseFolded(output, isNative), lost, hasExited: remarks.includes("process exited") };
}

/** Each line is `outer (file:line);inner (file:line) count`. A native frame may have no line. */
export function parseFolded(text: string, hasNative: boolean): SampledStack[] {
  return [...text.matchAll(/^(.+) (\d+)$/gm)].map(([, stack = "", count]) => ({
    count: Number(count),
    frames: stack
      .split(/(?<=\));/)
      .reverse()
      .map((frame) => {
        const [, name = frame, file = "", line = 0] =
          /^(.*?) \((?=[/<]|[^(]*\)$)(.*?)(?::(-?\d+))?\)$/.exec(frame) ?? [];
        const native = hasNative && !/\.pyx?$|>$/.test(file);
        return { name: name.replace(/.*<locals>\./, ""), file, line: Number(line), ...(native && { native }) };
      }),
  }));
}
