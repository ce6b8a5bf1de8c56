import { hasCode, PodbreakError } from "../../errors.js";
import { attach } from "../../operations/attach.js";
import { plural } from "../../spelling.js";
import { DEFAULT_PORT } from "../../toolkit/fields/session.js";
import type { Success } from "../../toolkit/result.js";
import { defineCommand } from "../command.js";
import { runPrompt } from "../prompt/loop.js";
import type { Shell } from "../shell.js";
import { breakpointText } from "../text/breakpoint.js";
import { editorInstructions } from "../text/editors.js";

type Attached = Success<typeof attach>;

export const command = defineCommand({
  operation: attach,
  own: {
    listen: [
      "--listen [port]",
      `serve editors on this loopback port (default: ${DEFAULT_PORT}), with no prompt`,
      "port",
    ],
    writeLaunch: ["--write-launch", "as --listen, and add the configuration to .vscode/launch.json"],
  },

  async run(shell, { input, own: { writeLaunch = false, listen = writeLaunch }, words: [target] }) {
    const editors = listen !== false && { port: listen === true ? DEFAULT_PORT : listen };
    const attached = await shell.call(attach, { ...input, container: shell.target(target) }, { editors });
    if (!attached.ok) return shell.show(attached, () => "");
    if (editors) return serveEditors(shell, attached, writeLaunch);

    const next =
      attached.breakpoints.length > 0 ? "Waiting for a request to reach it." : "Set a breakpoint with `b FILE:LINE`.";
    await shell.print(attached, (result) => `${summary(result)}\n${next} \`help\` lists the commands.`, true);
    await runPrompt(shell);
  },
});

function summary({ workers, breakpoints }: Attached): string {
  const instances = [...new Set(workers.map(({ instance }) => instance))].join(", ");
  return [`Attached to ${plural(workers.length, "worker")} of ${instances}.`, ...breakpoints.map(breakpointText)].join(
    "\n",
  );
}

/** Reads no input, so that it can run as an editor's background task. */
async function serveEditors(shell: Shell, attached: Attached, writeLaunch: boolean): Promise<void> {
  const { session } = shell.toolkit.sessions.require({});
  const configuration = attached.launch_configuration;
  if (!configuration)
    throw new PodbreakError("FORBIDDEN", "No port is open for editors.", { hint: attached.notes.join(" ") });
  if (writeLaunch) {
    const { writeLaunchFile } = await import("../../editor/launch-file.js");
    const file = await writeLaunchFile(session.options.checkout.root, configuration);
    attached.notes.push(`"${configuration.name}" is in ${file}.`);
  }
  await shell.print<typeof attach>(
    attached,
    (result) => `${summary(result)}\n\n${editorInstructions(configuration, "Ctrl-C detaches.")}`,
    true,
  );
  try {
    while (await session.wait(() => session.notes.hasAny || undefined, Infinity, shell.signal)) {
      for (const note of session.notes.take()) shell.terminal.note(shell.safe(note));
    }
  } catch (error) {
    if (!shell.signal.aborted && !hasCode(error, "NO_SESSION")) throw error;
  }
  await shell.toolkit.sessions.closeAll();
  shell.terminal.aside("Detached.");
}
