import * as z from "zod";
import { type Inspection, withInspection } from "../inspect/inspection.js";
import { optionValues, wordsOf } from "../inspect/processes/command-line.js";
import { instancesOf, pythonBinOf, sessionsOn, targetFields } from "../toolkit/fields/target.js";
import { type Call, operation } from "../toolkit/operation.js";
import type { SessionEntry } from "../toolkit/sessions.js";
import { string } from "../toolkit/tags.js";
import { nameOf } from "../workers/debuggee.js";

const DEFAULT_FOLDER = process.env.DEBUGPY_MCP_DEBUGPY_LOG_DIR || "/tmp/debugpy-logs";

const { source, ...fields } = targetFields;

export const debugpyLogs = operation({
  name: "debugpy_logs",
  description: "Shows the debugger's own logs, not the service's.",
  effect: "read",
  amount: "tail",
  input: z.strictObject({
    ...fields,
    log_dir: string("place").min(1).optional().describe("In the container"),
    tail: z.int().positive().max(10_000).default(200).describe("Lines"),
  }),
  output: z.object({ container: z.string(), log_dir: z.string(), files: z.array(z.string()), logs: z.string() }),

  async run(input, call) {
    const { container, tail } = input;
    const [entry] = sessionsOn(input, call);
    const own = entry ? (await sessionLog(entry, call)).slice(-tail) : [];
    const sections = own.length > 0 ? [`==> session <==\n${own.join("\n")}`] : [];
    const files: string[] = [];
    let folder: string | undefined;
    const instances = await instancesOf(input, call);
    const running = instances.filter(({ state }) => state === "running");
    for (const instance of running.length > 0 ? running : instances) {
      await withInspection(instance, pythonBinOf({}, call), call.signal, async (inspection, { notes }) => {
        for (const note of notes) call.note(note);
        folder = input.log_dir ?? folderOf(inspection);
        const logs = await inspection.relay.call("debugpy_logs", { folder, tail }, call.signal);
        files.push(...logs.map(({ path }) => path));
        sections.push(...logs.map(({ path, text }) => `==> ${instance.name}:${path} <==\n${text}`));
      });
    }
    if (sections.length === 0) call.note("There are none. Attach with log_to, or start debugpy with --log-to.");
    return { container, log_dir: folder ?? DEFAULT_FOLDER, files, logs: sections.join("\n\n") };
  },
});

/** The log that `log_to` turned on, then each agent's own faults. */
async function sessionLog({ session }: SessionEntry, call: Call): Promise<string[]> {
  const faults = session.debuggees.map(async (debuggee) => {
    const { diagnostics } = await debuggee.backend.call("hello", {}, call.signal).catch(() => debuggee.hello);
    return diagnostics.map((text) => `${nameOf(debuggee)}: ${text}`);
  });
  return [...(session.log?.lines ?? []), ...(await Promise.all(faults)).flat()];
}

/** Where a debugpy that the user started was told to write. */
function folderOf({ processes, instance }: Inspection): string {
  const debuggers = processes
    .map(({ argv }) => wordsOf(argv))
    .filter((words) => words.some((word) => word.includes("debugpy")));
  const [flag] = debuggers.flatMap((words) => optionValues(words, "--log-to", "--log-dir"));
  return flag ?? instance.config.env.DEBUGPY_LOG_DIR ?? DEFAULT_FOLDER;
}
