import { createReadStream } from "node:fs";
import { addAbortSignal } from "node:stream";
import * as z from "zod";
import { messageOf, PodbreakError } from "../errors.js";
import { SourceMap } from "../inspect/source/source-map.js";
import { endpointField, endpointFrom } from "../toolkit/fields/endpoint.js";
import { logReader, PlanResult, planned } from "../toolkit/fields/plan.js";
import { checkoutOf } from "../toolkit/fields/target.js";
import { operation } from "../toolkit/operation.js";
import { string } from "../toolkit/tags.js";

/** Not an MCP tool, and never to become one: it reads any file that the caller names. */
export const planFromLog = operation({
  name: "plan_from_log",
  description: "Plans from a saved log, or from standard input for `-`.",
  effect: "read",
  input: z.strictObject({ file: string("local_path").min(1), ...endpointField }),
  output: PlanResult,

  async run({ file, only: patterns }, call) {
    const only = endpointFrom(patterns);
    const checkout = checkoutOf({}, call);
    const { readLog } = await logReader();
    const log = await readLog(bytesOf(file, call.signal), only?.matches);
    const source = await SourceMap.derive({
      ...checkout,
      hints: { importPath: [], workingDirs: [], runningFiles: [], mounts: [] },
    });
    return planned(file, { log, source, only }, call);
  },
});

async function* bytesOf(file: string, signal: AbortSignal): AsyncGenerator<Uint8Array> {
  try {
    yield* addAbortSignal(signal, file === "-" ? process.stdin : createReadStream(file));
  } catch (cause) {
    signal.throwIfAborted();
    throw new PodbreakError("INVALID_ARGUMENT", `The log ${file} cannot be read: ${messageOf(cause)}`, {
      hint: "Pass a file of log text, or - for standard input.",
      cause,
    });
  }
}
