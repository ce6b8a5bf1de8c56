import { portForward } from "../../operations/port-forward.js";
import { defineCommand } from "../command.js";

export const command = defineCommand({
  operation: portForward,

  async run(shell, { words }) {
    const ports = [...words];
    const container = shell.target(shell.flags.selector ? undefined : ports.shift());
    const onProgress = (text: string) => shell.terminal.note(text);
    await shell.show(await shell.call(portForward, { container, ports }, { onProgress }), () => "");
  },
});
