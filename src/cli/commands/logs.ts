import { PodbreakError } from "../../errors.js";
import { logs, streamLogs } from "../../operations/logs.js";
import type { Runner } from "../flags.js";

export const run: Runner = async (shell, [target]) => {
  const { tail, since, previous, follow, output } = shell.flags;
  const input = { container: shell.target(target), tail, since_s: since, previous };
  if (!shell.isStructured) return shell.show(await shell.call(streamLogs, { ...input, follow }), () => "");
  if (follow)
    throw new PodbreakError("INVALID_ARGUMENT", `A followed log cannot be printed as ${output}.`, {
      hint: "Leave out -f or -o.",
    });
  await shell.show(await shell.call(logs, input), () => "");
};
