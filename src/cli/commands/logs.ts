import { PodbreakError } from "../../errors.js";
import { logs } from "../../operations/logs.js";
import { streamLogs } from "../../operations/stream-logs.js";
import { defineCommand } from "../command.js";

export const command = defineCommand({
  operation: streamLogs,

  async run(shell, { input: { follow, ...selection }, words: [target] }) {
    const input = { ...selection, container: shell.target(target) };
    if (!shell.isStructured) return shell.show(await shell.call(streamLogs, { ...input, follow }), () => "");
    if (follow) {
      throw new PodbreakError("INVALID_ARGUMENT", `A followed log cannot be printed as ${shell.flags.output}.`, {
        hint: "Leave out -f or -o.",
      });
    }
    await shell.show(await shell.call(logs, input), () => "");
  },
});
