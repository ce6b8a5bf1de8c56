import * as z from "zod";
import { Hello } from "../inject/protocol.js";
import { type Inspection, withInspection } from "../inspect/inspection.js";
import { optionValues, wordsOf } from "../inspect/processes/command-line.js";
import { nameOf } from "../session/member.js";
import { instancesOf, keyOf, pythonBinOf, targetFields } from "./fields/target.js";
import { type Call, operation } from "./pipeline/operation.js";
import type { Named } from "./pipeline/sessions.js";

const DEFAULT_FOLDER = process.env.DEBUGPY_MCP_DEBUGPY_LOG_DIR || "/tmp/debugpy-logs";
const LogFiles = z.array(z.object({ path: z.string(), text: z.string() }));

const { source, ...fields } = targetFields;

export const debugpyLogs = operation({
  name: "debugpy_logs",
  description: "Shows the debugger's own logs, not the service's. Changes nothing.",
  effect: "read",
  input: z.strictObject({
    ...fields,
    log_dir: z.string().min(1).optional(),
    tail: z.int().positive().max(10_000).default(200),
  }),
  output: z.object({ container: z.string(), log_dir: z.string(), files: z.array(z.string()), logs: z.string() }),

  async run(input, call) {
    const { container, tail } = input;
    const named = call.sessions.all.find(({ key }) => key === keyOf(input, call));
    const own = named ? (await sessionLog(named, call)).slice(-tail) : [];
    const sections = own.length > 0 ? [`==> session <==\n${own.join("\n")}`] : [];
    const files: string[] = [];
    let folder: string | undefined;
    const instances = await instancesOf(input, call);
    const running = instances.filter(({ state }) => state === "running");
    for (const instance of running.length > 0 ? running : instances) {
      await withInspection(instance, pythonBinOf({}, call), call.signal, async (inspection) => {
        for (const note of inspection.notes) call.note(note);
        folder = input.log_dir ?? folderOf(inspection);
        const logs = await inspection.relay.link.call("debugpy_logs", { folder, tail }, LogFiles, call.signal);
        files.push(...logs.map(({ path }) => path));
        sections.push(...logs.map(({ path, text }) => `==> ${instance.name}:${path} <==\n${text}`));
      });
    }
    if (sections.length === 0) call.note("There are none. Attach with log_to, or start debugpy with --log-to.");
    return { container, log_dir: folder ?? DEFAULT_FOLDER, files, logs: sections.join("\n\n") };
  },
});

/** The log that `log_to` turned on, then each agent's own faults. */
async function sessionLog({ session, log }: Named, call: Call): Promise<string[]> {
  const faults = session.members.map(async (member) => {
    const { diagnostics } = await member.agent.call("hello", {}, Hello, call.signal).catch(() => member.hello);
    return diagnostics.map((text) => `${nameOf(member)}: ${text}`);
  });
  return [...(log?.lines ?? []), ...(await Promise.all(faults)).flat()];
}

/** Where a debugpy that the user started was told to write. */
function folderOf({ processes, instance }: Inspection): string {
  const debuggers = processes
    .map(({ argv }) => wordsOf(argv))
    .filter((words) => words.some((word) => word.includes("debugpy")));
  const [flag] = debuggers.flatMap((words) => optionValues(words, "--log-to", "--log-dir"));
  return flag ?? instance.config.env.DEBUGPY_LOG_DIR ?? DEFAULT_FOLDER;
}
