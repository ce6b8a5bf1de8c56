import { portForward } from "../../operations/port-forward.js";
import type { Runner } from "../flags.js";

export const run: Runner = async (shell, args) => {
  const ports = [...args];
  const container = shell.target(shell.flags.selector ? undefined : ports.shift());
  const result = await shell.call(
    portForward,
    { container, ports },
    { onProgress: (text) => shell.terminal.note(text) },
  );
  await shell.show(result, () => "");
};
