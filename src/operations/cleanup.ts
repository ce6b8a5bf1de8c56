import * as z from "zod";
import { messageOf } from "../errors.js";
import { uncheckedLimitNotes } from "../link/headroom.js";
import { startRelay } from "../link/start.js";
import type { Instance } from "../runtime/instance.js";
import { instancesOf, pythonBinOf, sessionsOn, type TargetInput, targetFields } from "../toolkit/fields/target.js";
import { type Call, operation } from "../toolkit/operation.js";

const Report = z.object({ removed: z.array(z.string()), remaining: z.array(z.string()), errors: z.array(z.string()) });
type Report = z.infer<typeof Report>;

export const cleanup = operation({
  name: "cleanup",
  description:
    "Ends this server's session on a target, removes what podbreak left there, and says what must remain. Never fails.",
  effect: "debug",
  input: z.strictObject(targetFields),
  output: Report,
  command: {
    usage: "cleanup [target]",
    summary: "Remove what podbreak left, and say what must remain",
    examples: ["cleanup compose/api"],
  },

  async run(input, call) {
    const report: Report = { removed: [], remaining: [], errors: [] };
    const attempt = (work: () => Promise<unknown>) => work().catch((error) => report.errors.push(messageOf(error)));
    await attempt(async () => {
      for (const entry of sessionsOn(input, call)) {
        await attempt(() => call.sessions.close(entry));
        report.removed.push(`The session on port ${entry.port}.`);
      }
      for (const instance of await instancesOf(input, call)) {
        await attempt(() => sweepHelpers(instance, report, call));
        if (instance.state === "running") await attempt(() => sweepRelays(instance, input, report, call));
      }
    });
    report.remaining.push(
      "Any worker that was debugged keeps podbreak's modules in memory, inert, until it exits. No file was written.",
    );
    return report;
  },
});

async function sweepHelpers(instance: Instance, report: Report, call: Call): Promise<void> {
  const helpers = await instance.sweepHelpers?.(call.signal);
  report.removed.push(...(helpers?.removed ?? []));
  report.remaining.push(...(helpers?.remaining ?? []));
}

/** A relay exits by itself when its client goes, unless it has been frozen. One that is running has a client. */
async function sweepRelays(instance: Instance, input: TargetInput, report: Report, call: Call): Promise<void> {
  if (instance.execsOutside) return; // there, nothing ties a relay to this target
  const relay = await startRelay(instance, pythonBinOf(input, call), call.signal);
  try {
    for (const note of await uncheckedLimitNotes(relay, instance.name, [], call.signal)) call.note(note);
    for (const { pid, ended } of await relay.call("sweep", {}, call.signal)) {
      if (ended) report.removed.push(`A frozen relay, process ${pid} of ${instance.name}.`);
      else
        report.remaining.push(
          `The relay of a session in progress, process ${pid} of ${instance.name}. It exits with its client.`,
        );
    }
  } finally {
    await relay.close();
  }
}
