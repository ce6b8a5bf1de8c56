import * as z from "zod";
import { LogSelection, linesOf } from "../toolkit/fields/logs.js";
import { operation } from "../toolkit/operation.js";

export const streamLogs = operation({
  name: "stream_logs",
  description: "Emits a target's log line by line. `tail` counts for each replica.",
  effect: "read",
  input: LogSelection.extend({ tail: z.int().nonnegative().optional(), follow: z.boolean().optional() }),
  output: z.object({}),
  command: {
    usage: "logs [target]",
    summary: "Print the logs of all replicas, in order",
    examples: ["logs compose/api --tail 50 -f"],
    options: {
      tail: ["--tail <lines>", "only the last lines of each replica"],
      since_s: ["--since <duration>", "only lines newer than this"],
      follow: ["-f, --follow", "keep printing new lines"],
      previous: ["-p, --previous", "the run before the last restart"],
    },
  },

  async run(input, call) {
    for await (const line of linesOf(input, call)) call.emit(line);
    return {};
  },
});
