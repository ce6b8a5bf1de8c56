import { execFile } from "node:child_process";
import { constants } from "node:os";
import { join } from "node:path";
import { promisify } from "node:util";
import * as z from "zod";
import { PodbreakError } from "../../errors.js";
import { mention } from "../../hints.js";
import { OutsideFrame, type OutsideThread } from "../shapes.js";
import { readHeader } from "./header.js";
import { findPystack, READER_FOLDER } from "./pystack.js";

const MAX_OUTPUT_BYTES = 64 * 1024 * 1024;
const CRASHES = ["SIGSEGV", "SIGABRT", "SIGBUS", "SIGFPE", "SIGILL", "SIGTRAP", "SIGSYS"] as const;
const ROOT_HINT =
  "Unpack the very image that it ran in: `mkdir image && docker export $(docker create IMAGE) | tar -x -C image`. " +
  `Then pass that folder as ${mention.argument("root")}.`;

/** What `read_core.py` prints. */
const Output = z.union([
  z.object({ mismatch: z.string() }),
  z.object({ unreadable: z.string() }),
  z.object({
    pid: z.int(),
    unmatched: z.array(z.string()),
    threads: z.array(z.object({ id: z.int(), holdsGil: z.boolean(), frames: z.array(OutsideFrame) })),
  }),
]);

export interface Core {
  pid: number;
  threads: OutsideThread[];
  crashed?: OutsideThread;
  signalName?: string;
  /** The libraries that are not in the image's folder as they were in the process. */
  unmatched: string[];
}

/** Reads a core file with pystack, on this machine. `root` is the folder that has the image's files. */
export async function readCore(file: string, root: string, signal: AbortSignal): Promise<Core> {
  const header = await readHeader(file);
  if (header.cpu !== process.arch) {
    throw new PodbreakError("BAD_CORE", `${file} is from another kind of CPU than this machine's.`, {
      hint: `Read it on ${header.cpu ?? "x64 or arm64"} Linux.`,
    });
  }
  const words = ["-I", "-B", join(READER_FOLDER, "read_core.py"), await findPystack(signal), file, root];
  // elfutils would ask the servers in DEBUGINFOD_URLS about each library.
  const options = { signal, maxBuffer: MAX_OUTPUT_BYTES, env: { ...process.env, DEBUGINFOD_URLS: "" } };
  const output = await promisify(execFile)("python3", words, options).then(
    ({ stdout }) => Output.parse(JSON.parse(stdout)),
    (error: { stderr?: string; signal?: string }) => {
      signal.throwIfAborted();
      return { unreadable: error.signal ?? error.stderr?.trim().split("\n").at(-1) ?? "" };
    },
  );
  if ("mismatch" in output) throw new PodbreakError("BAD_CORE", output.mismatch, { hint: ROOT_HINT });
  if ("unreadable" in output) {
    throw new PodbreakError("BAD_CORE", `pystack found no Python stacks in ${file}: ${output.unreadable}`, {
      hint: "Check that it is the core file of a CPython process.",
    });
  }
  const threads = output.threads.map(({ id, ...thread }) => ({
    ...thread,
    name: String(id),
    ident: id,
    isOnCpu: false,
  }));
  const signalName = CRASHES.find((name) => constants.signals[name] === header.signal);
  const crashed = signalName && threads.find(({ ident }) => ident === header.thread);
  return { ...output, threads, crashed, signalName };
}
