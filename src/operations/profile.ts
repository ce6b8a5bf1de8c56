import { resolve } from "node:path";
import * as z from "zod";
import { messageOf, PodbreakError } from "../errors.js";
import { mention } from "../hints.js";
import { formatOf } from "../probes/profile/files.js";
import { fewSamplesNote, MAX_DURATION_S, Profile, summarise } from "../probes/profile/hottest.js";
import { sampleWorkers } from "../probes/profile/sampling.js";
import { requireWritable, writePrivate } from "../saving.js";
import { injectionFields, PID_OPTION, targetFields, workersOptionsOf } from "../toolkit/fields/target.js";
import { windowOf } from "../toolkit/fields/window.js";
import { operation } from "../toolkit/operation.js";
import { string } from "../toolkit/tags.js";

export const profile = operation({
  name: "profile",
  description:
    "For a slow service: samples every worker from outside, and gives the application's hottest functions and lines. " +
    "It needs traffic meanwhile. Pauses nothing.",
  effect: "debug",
  input: z.strictObject({
    ...targetFields,
    ...injectionFields,
    duration_s: z.number().positive().max(MAX_DURATION_S).default(10),
    idle: z.boolean().optional().describe("Count waiting time too"),
    native: z.boolean().optional().describe("Add C frames; stops the worker at each sample"),
    save: string("local_path").optional().describe("FILE.svg for a flame graph, FILE.json for speedscope"),
  }),
  output: Profile,
  command: {
    usage: "profile [target]",
    summary: "Show where a slow service spends its time",
    examples: ["profile compose/api", "profile deploy/api --duration 30 --idle --save slow.svg"],
    options: {
      duration_s: ["--duration <duration>", "how long to sample (default: 10 s)"],
      idle: ["--idle", "count the time that threads wait, as for a database"],
      native: ["--native", "add C frames, for which each worker is stopped at each sample"],
      save: ["--save <file>", "also write a flame graph (.svg) or a speedscope file (.json)"],
      pid: PID_OPTION,
    },
  },

  async run({ idle = false, native = false, save, ...input }, call) {
    const { note, progress, signal } = call;
    const options = workersOptionsOf(input, call);
    const path = save === undefined ? undefined : resolve(options.checkout.root, save);
    const format = path === undefined ? undefined : formatOf(path);
    if (path !== undefined && !format) {
      throw new PodbreakError("INVALID_ARGUMENT", `${mention.argument("save")} must end in .svg or .json.`, {
        hint: "The first is a flame graph, and the second a file for speedscope.",
      });
    }
    if (path && format) await requireWritable(path, format.start);
    const seconds = windowOf(Math.ceil(input.duration_s), call);
    const { workers, hasAll } = await sampleWorkers({ ...options, seconds, idle, native, note, progress }, signal);
    const result = summarise(workers, seconds, idle, hasAll);
    const few = fewSamplesNote(result, workers);
    if (few) note(few);
    if (result.healthy && !idle) note(`Time spent waiting was not counted. Pass ${mention.argument("idle")} for that.`);
    if (!path || !format) return result;
    return writePrivate(path, format.write(workers, seconds)).then(
      () => ({ ...result, file: path }),
      (error) => {
        note(`The profile was not saved. ${messageOf(error)}`);
        return result;
      },
    );
  },
});
