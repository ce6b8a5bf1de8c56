import * as z from "zod";
import { type Inspection, type Installation, withInspection } from "../inspect/inspection.js";
import { isDebugpyListening, mappedPort, ProcessRow, processRows } from "../toolkit/fields/process.js";
import { DEFAULT_PORT } from "../toolkit/fields/session.js";
import { instancesOf, Port, pythonBinOf, pythonField, sessionsOn, targetFields } from "../toolkit/fields/target.js";
import { type Call, operation } from "../toolkit/operation.js";
import { string } from "../toolkit/tags.js";
import { type Prediction, predictWayIn } from "../workers/prediction.js";
import { attach } from "./attach.js";
import { breakpointPlan } from "./breakpoint-plan.js";
import { evaluate } from "./evaluate.js";
import { logs } from "./logs.js";
import { snapshot } from "./snapshot.js";
import { stacks } from "./stacks.js";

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

/** A debugpy that listens serves a session, but a probe needs the agent. So each has its own way in. */
function capabilitiesOf(forSession: Prediction, forProbes: Prediction, call: Call): z.infer<typeof Capabilities> {
  const canAttach = forSession.way !== undefined && call.offers(attach);
  return {
    logs: call.offers(logs),
    plan: call.offers(breakpointPlan),
    stacks: forProbes.way !== undefined && call.offers(stacks),
    snapshot: forProbes.way !== undefined && call.offers(snapshot),
    attach: canAttach,
    evaluate: canAttach && call.offers(evaluate),
    editor: canAttach && call.allows("execute"),
    way_in: forSession.way?.name ?? null,
    redaction: call.isMasked,
  };
}

export const status = operation({
  name: "status",
  description: "Says whether a target is running and can be debugged, and lists its Python processes. Injects nothing.",
  effect: "read",
  input: z.strictObject({
    ...targetFields,
    port: Port.default(DEFAULT_PORT).describe("Where debugpy may listen"),
    host: string("text").default("127.0.0.1").describe("Only echoed"),
    ...pythonField,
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
    const look = async (inspection: Inspection, installation: Installation) => {
      const options = {
        checkout: { root: call.settings.source, explicit: [] },
        allowHelper: call.settings.allowHelper,
      };
      const forSession = await predictWayIn(inspection, "start_debugger", options, call.signal);
      const servesProbes = forSession.way?.supports("start_snapshot") ?? true;
      const forProbes = servesProbes
        ? forSession
        : await predictWayIn(inspection, "start_snapshot", options, call.signal);
      return { inspection, installation, forSession, forProbes };
    };
    const seen = instance && (await withInspection(instance, pythonBinOf(input, call), call.signal, look));
    if (!seen) call.note(`${input.container} is ${instances[0]?.status}.`);
    for (const note of seen?.installation.notes ?? []) call.note(note);
    const { forSession = {}, forProbes = {} } = seen ?? {};
    if (forProbes.refusal)
      call.note(
        `${forProbes === forSession ? "" : "Snapshots and stacks need podbreak's agent. "}${forProbes.refusal}`,
      );
    const isAttached = sessionsOn(input, call).length > 0;
    return {
      container: input.container,
      port: input.port,
      host: input.host,
      container_running: instance !== undefined,
      debugpy_installed: seen?.installation.debugpyVersion !== undefined,
      debugpy_listening: isAttached || (seen !== undefined && isDebugpyListening(seen.inspection, input.port)),
      mapped_port: mappedPort(instance, input.port),
      candidate_processes: seen ? processRows(seen.inspection).filter(({ kind }) => kind !== "other") : [],
      suggested_pid: seen?.inspection.workers[0]?.pid ?? null,
      capabilities: capabilitiesOf(forSession, forProbes, call),
    };
  },
});
