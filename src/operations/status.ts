import * as z from "zod";
import { withInspection } from "../inspect/inspection.js";
import { attach } from "./attach.js";
import { breakpointPlan } from "./breakpoint-plan.js";
import { evaluate } from "./evaluate.js";
import { mappedPort, ProcessRow, processRows } from "./fields/process.js";
import { DEFAULT_PORT } from "./fields/session.js";
import { instancesOf, keyOf, Port, pythonBinOf, targetFields } from "./fields/target.js";
import { logs } from "./logs.js";
import { type Call, operation } from "./pipeline/operation.js";
import { snapshot } from "./snapshot.js";
import { stacks } from "./stacks.js";
import { wayIn } from "./steps/way-in.js";

/** What will work on the target, as far as both it and the policy go. */
const Capabilities = z.object({
  logs: z.boolean(),
  plan: z.boolean(),
  stacks: z.boolean(),
  snapshot: z.boolean(),
  attach: z.boolean(),
  evaluate: z.boolean(),
  editor: z.boolean(),
  way_in: z.string().nullable(),
  redaction: z.boolean(),
});

function capabilitiesOf(way: string | null, call: Call): z.infer<typeof Capabilities> {
  const canAttach = way !== null && call.offers(attach);
  return {
    logs: call.offers(logs),
    plan: call.offers(breakpointPlan),
    stacks: way !== null && call.offers(stacks),
    snapshot: way !== null && call.offers(snapshot),
    attach: canAttach,
    evaluate: canAttach && call.offers(evaluate),
    editor: canAttach && call.allows("execute"),
    way_in: way,
    redaction: call.settings.redact !== false,
  };
}

export const status = operation({
  name: "status",
  description: "Says whether a target is running and can be debugged, and lists its Python processes. Injects nothing.",
  effect: "read",
  input: z.strictObject({
    ...targetFields,
    port: Port.default(DEFAULT_PORT),
    host: z.string().default("127.0.0.1"),
    python_bin: z.string().optional(),
  }),
  output: z.object({
    container: z.string(),
    port: z.int(),
    host: z.string(),
    container_running: z.boolean(),
    debugpy_installed: z.boolean(),
    debugpy_listening: z.boolean(),
    mapped_port: z.string().nullable(),
    candidate_processes: z.array(ProcessRow),
    suggested_pid: z.int().nullable(),
    capabilities: Capabilities,
  }),

  async run(input, call) {
    const instances = await instancesOf(input, call);
    const instance = instances.find(({ state }) => state === "running");
    const seen =
      instance &&
      (await withInspection(instance, pythonBinOf(input, call), call.signal, async (inspection) => ({
        inspection,
        entry: await wayIn(inspection, call),
      })));
    if (!seen) call.note(`${input.container} is ${instances[0]?.status}.`);
    for (const note of seen?.inspection.notes ?? []) call.note(note);
    if (seen?.entry.refusal) call.note(seen.entry.refusal);
    const isAttached = call.sessions.all.some(({ key }) => key === keyOf(input, call));
    return {
      container: input.container,
      port: input.port,
      host: input.host,
      container_running: instance !== undefined,
      debugpy_installed: seen?.inspection.debugpyVersion !== undefined,
      debugpy_listening: isAttached || Boolean(seen?.inspection.listeners.some(({ port }) => port === input.port)),
      mapped_port: mappedPort(instance, input.port),
      candidate_processes: seen ? processRows(seen.inspection).filter(({ kind }) => kind !== "other") : [],
      suggested_pid: seen?.inspection.workers[0]?.pid ?? null,
      capabilities: capabilitiesOf(seen?.entry.way_in ?? null, call),
    };
  },
});
