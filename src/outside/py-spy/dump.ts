import * as z from "zod";
import { parseJson } from "../../link/calls.js";
import type { FoundWorker } from "../../workers/found-worker.js";
import type { OutsideThread } from "../shapes.js";
import { runSpy } from "./run.js";

const Dump = z.array(
  z.object({
    thread_id: z.number(),
    thread_name: z.string().nullable(),
    /** Where this is null, as it is before Python 3.11, `active` is only a guess. */
    os_thread_id: z.number().nullable(),
    active: z.boolean(),
    owns_gil: z.boolean(),
    frames: z.array(
      z.object({
        name: z.string(),
        filename: z.string(),
        line: z.int(),
        /** The library of a native frame. */
        module: z.string().nullable(),
        locals: z.array(z.object({ name: z.string(), repr: z.string().nullable() })).nullable(),
      }),
    ),
  }),
);

/** The worker's threads, oldest first. */
export async function dumpThreads(
  worker: FoundWorker,
  { locals = false, native = false },
  signal: AbortSignal,
): Promise<OutsideThread[]> {
  const run = { arguments: ["dump", "--json", ...(locals ? ["--locals"] : [])], isNative: native };
  return parseJson((await runSpy(worker, run, signal)).output, Dump)
    .reverse()
    .map((thread) => ({
      name: thread.thread_name ?? "native",
      ident: thread.thread_id,
      holdsGil: thread.owns_gil,
      isOnCpu: thread.active && thread.os_thread_id !== null,
      frames: thread.frames.map(({ name, filename, line, module, locals }) => ({
        // From Python 3.11 it gives a function's qualified name, where the agent gives the plain one.
        name: module === null ? name.replace(/.*\./, "") : name,
        file: filename,
        line,
        ...(module !== null && { native: true }),
        ...(locals && { locals: locals.map(({ name, repr }) => ({ name, value: repr ?? "?" })) }),
      })),
    }));
}
