import { promisify } from "node:util";
import { deflate, inflate } from "node:zlib";
import type { RelayResult } from "../../link/protocol.js";
import type { Relay } from "../../link/relay.js";
import type { FoundWorker } from "../../workers/found-worker.js";
import { findPySpy } from "./find.js";

const PIECE_BYTES = 1024 * 1024;
/** Each piece is in the relay's memory several times over until it is written. */
const PIECES_AT_ONCE = 2;
const MAX_OUTPUT_BYTES = 16 * 1024 * 1024;
/** How long py-spy may take, besides the time for which it samples. */
const STARTING_S = 20;

const loaded = new WeakMap<Relay, Promise<void>>();

export interface SpyRun {
  arguments: readonly string[];
  /** Whether it unwinds native frames, for which it stops the worker's threads for a moment. Otherwise it only reads. */
  isNative: boolean;
  seconds?: number;
}

/** Makes py-spy ready to read the worker, in its container or in a helper. It throws what running it would. */
export function prepareSpy(worker: FoundWorker, isNative: boolean, signal: AbortSignal): Promise<unknown> {
  return worker.asTracer((relay) => prepare(relay, worker.pid, isNative, signal), signal);
}

/** Runs py-spy on the worker. The result's `output` is plain text, no longer compressed. */
export function runSpy(
  worker: FoundWorker,
  { isNative, seconds = 0, ...run }: SpyRun,
  signal: AbortSignal,
): Promise<RelayResult<"run_spy">> {
  const { pid } = worker;
  const words = [...run.arguments, `--pid=${pid}`, "--full-filenames", isNative ? "--native" : "--nonblocking"];
  return worker.asTracer(async (relay) => {
    await prepare(relay, pid, isNative, signal);
    const call = { pid, arguments: words, is_native: isNative, timeout: seconds + STARTING_S };
    const { output, ...rest } = await relay.call("run_spy", call, signal);
    const unpacked = await promisify(inflate)(Buffer.from(output, "base64"), { maxOutputLength: MAX_OUTPUT_BYTES });
    return { output: unpacked.toString(), ...rest };
  }, signal);
}

/** Returns true, because `asTracer` takes an undefined result to mean that a way in does not apply. */
async function prepare(relay: Relay, pid: number, isNative: boolean, signal: AbortSignal): Promise<true> {
  const machine = await relay.call("check_spy", { pid, is_native: isNative }, signal);
  const loading = loaded.get(relay) ?? load(relay, machine, signal);
  loaded.set(relay, loading);
  await loading;
  return true;
}

async function load(relay: Relay, machine: string, signal: AbortSignal): Promise<void> {
  const { program } = await findPySpy(machine, signal);
  const lane = async (_: unknown, first: number) => {
    for (let offset = first * PIECE_BYTES; offset < program.length; offset += PIECES_AT_ONCE * PIECE_BYTES) {
      const packed = await promisify(deflate)(program.subarray(offset, offset + PIECE_BYTES), { level: 1 });
      await relay.call("load_spy", { offset, piece: packed.toString("base64") }, signal);
    }
  };
  await Promise.all(Array.from({ length: PIECES_AT_ONCE }, lane));
}
