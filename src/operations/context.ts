import * as z from "zod";
import { pauseLimits, probeWarnings } from "../debugger/pause-limit.js";
import { messageOf } from "../errors.js";
import { type Inspection, type Installation, withInspection } from "../inspect/inspection.js";
import { mapInspected } from "../inspect/mapping.js";
import { isDebugpyListening, mappedPort, ProcessRow, processRows } from "../toolkit/fields/process.js";
import { DEFAULT_PORT } from "../toolkit/fields/session.js";
import {
  checkoutOf,
  instancesOf,
  Mapping,
  Port,
  pythonBinOf,
  pythonField,
  sessionsOn,
  targetFields,
} from "../toolkit/fields/target.js";
import { operation } from "../toolkit/operation.js";
import { settleEach } from "../waiting.js";
import { predictWayIn } from "../workers/prediction.js";
import { MAX_REPLICAS } from "../workers/target-workers.js";

const INSPECTED_AT_ONCE = 8;
const SHOWN_VARIABLES =
  /^(PYTHON|UVICORN_|GUNICORN_)|^(HOSTNAME|VIRTUAL_ENV|WEB_CONCURRENCY|DJANGO_SETTINGS_MODULE|FLASK_APP)$/;

const InstanceRow = z.object({
  name: z.string(),
  image: z.string(),
  status: z.string(),
  way_in: z.string().nullable(),
  refusal: z.string().nullable(),
  /** How long a stop that blocks a worker may last. */
  pause_limit_s: z.number(),
  /** The processes in which a patch is live. */
  patched_pids: z.array(z.int()),
});

export const context = operation({
  name: "context",
  description:
    "Describes a target: processes with roles, Python, path mappings, drift, pause limit and the way in. Injects nothing.",
  effect: "read",
  input: z.strictObject({
    ...targetFields,
    port: Port.default(DEFAULT_PORT).describe("Where debugpy may listen"),
    ...pythonField,
  }),
  output: z.object({
    container: z.string(),
    working_dir: z.string().nullable(),
    python_version: z.string().nullable(),
    debugpy_version: z.string().nullable(),
    debugpy_listening: z.boolean(),
    mapped_port: z.string().nullable(),
    processes: z.array(ProcessRow),
    suggested_pid: z.int().nullable(),
    ports_snapshot: z.string().nullable(),
    env_subset: z.record(z.string(), z.string()),
    path_mappings: z.array(Mapping),
    drifted: z.array(z.string()),
    instances: z.array(InstanceRow),
  }),
  command: {
    usage: "describe [target]",
    summary: "Show processes, mappings and the way in; injects nothing",
    examples: ["describe compose/api"],
  },

  async run(input, call) {
    const checkout = checkoutOf(input, call);
    const instances = (await instancesOf(input, call)).slice(0, MAX_REPLICAS);
    const look = async (inspection: Inspection, installation: Installation) => {
      const [sources, { way, refusal }, patched_pids] = await Promise.all([
        mapInspected(inspection, checkout),
        predictWayIn(inspection, "start_debugger", { checkout, allowHelper: call.settings.allowHelper }, call.signal),
        inspection.relay.call(
          "patched",
          { pids: inspection.processes.flatMap(({ isPython, pid }) => (isPython ? pid : [])) },
          call.signal,
        ),
      ]);
      const entry = { way_in: way?.name ?? null, refusal: refusal ?? null, patched_pids };
      return { inspection, installation, sources, entry };
    };
    const results = await settleEach(instances, INSPECTED_AT_ONCE, (each) =>
      withInspection(each, pythonBinOf(input, call), call.signal, look),
    );
    const seen = results.flatMap((result) => (result.status === "fulfilled" ? [result.value] : []));
    if (!seen[0]) throw results.find((result) => result.status === "rejected")?.reason;

    const { inspection, installation, sources } = seen[0];
    const { instance, workers, listeners } = inspection;
    for (const note of [...sources.notes, ...probeWarnings(instance.config.probes, undefined)]) call.note(note);
    for (const note of seen.flatMap((each) => each.installation.notes)) call.note(note);
    const env = Object.entries({ ...instance.config.env, ...workers[0]?.env });
    return {
      container: input.container,
      working_dir: inspection.workingDir,
      python_version: inspection.pythonVersion ?? null,
      debugpy_version: installation.debugpyVersion ?? null,
      debugpy_listening: sessionsOn(input, call).length > 0 || isDebugpyListening(inspection, input.port),
      mapped_port: mappedPort(instance, input.port),
      processes: seen.flatMap((each) => processRows(each.inspection)),
      suggested_pid: workers[0]?.pid ?? null,
      ports_snapshot:
        listeners.map(({ host, port }) => `${host.includes(":") ? `[${host}]` : host}:${port}`).join("\n") || null,
      env_subset: Object.fromEntries(env.filter(([name]) => SHOWN_VARIABLES.test(name))),
      path_mappings: [...sources.mappings],
      drifted: [...new Set(seen.flatMap((each) => each.sources.drifted))],
      instances: instances.map(({ name, status, config }, index) => {
        const result = results[index];
        const entry =
          result?.status === "fulfilled"
            ? result.value.entry
            : { way_in: null, refusal: messageOf(result?.reason), patched_pids: [] };
        const { max_pause, probe } = pauseLimits(config.probes, undefined);
        return {
          name,
          image: config.image,
          status,
          ...entry,
          pause_limit_s: Math.min(max_pause, probe?.limit ?? Infinity),
        };
      }),
    };
  },
});
