import { type LaunchConfiguration, nvimDapConfiguration } from "../../editor/launch-configuration.js";
import { hasCode, PodbreakError } from "../../errors.js";
import { attachFromTerminal } from "../../operations/attach.js";
import { DEFAULT_PORT } from "../../operations/fields/session.js";
import type { Success } from "../../operations/pipeline/result.js";
import type { Runner } from "../flags.js";
import { printable } from "../printable.js";
import { breakpointText } from "../prompt/commands/breakpoints.js";
import { converse } from "../prompt/converse.js";
import type { Shell } from "../shell.js";
import { plural } from "../text/layout.js";

type Attached = Success<typeof attachFromTerminal>;

export const run: Runner = async (shell, [target]) => {
  const { break: breakpoints, plan, pid, maxPause, writeLaunch, listen = writeLaunch } = shell.flags;
  const attached = await shell.call(attachFromTerminal, {
    container: shell.target(target),
    pid,
    breakpoints,
    apply_plan: plan,
    max_pause_s: maxPause,
    listen: typeof listen === "boolean" ? DEFAULT_PORT : listen,
  });
  if (!attached.ok) return shell.show(attached, () => "");
  if (listen !== undefined) return serveEditors(shell, attached);

  const next =
    attached.breakpoints.length > 0 ? "Waiting for a request to reach it." : "Set a breakpoint with `b FILE:LINE`.";
  await shell.print(attached, (result) => `${summary(result)}\n${next} \`help\` lists the commands.`, true);
  await converse(shell);
};

function summary({ workers, breakpoints }: Attached): string {
  const instances = [...new Set(workers.map(({ instance }) => instance))].join(", ");
  return [`Attached to ${plural(workers.length, "worker")} of ${instances}.`, ...breakpoints.map(breakpointText)].join(
    "\n",
  );
}

/** Reads no input, so that it can run as an editor's background task. */
async function serveEditors(shell: Shell, attached: Attached): Promise<void> {
  const { session } = shell.toolkit.sessions.require({});
  const configuration = attached.launch_configuration;
  if (!configuration)
    throw new PodbreakError("FORBIDDEN", "No port is open for editors.", { hint: attached.notes.join(" ") });
  if (shell.flags.writeLaunch) {
    const { writeLaunchFile } = await import("../../editor/launch-file.js");
    const file = await writeLaunchFile(session.options.checkout.root, configuration);
    attached.notes.push(`"${configuration.name}" is in ${file}.`);
  }
  await shell.print<typeof attachFromTerminal>(
    attached,
    (result) => `${summary(result)}\n\n${instructions(configuration)}`,
    true,
  );
  try {
    while (await session.wait(() => session.notes.hasAny || undefined, Infinity, shell.signal)) {
      for (const note of session.notes.take()) shell.terminal.note(printable(shell.toolkit.mask(note)));
    }
  } catch (error) {
    if (!shell.signal.aborted && !hasCode(error, "NO_SESSION")) throw error;
  }
  await shell.toolkit.sessions.closeAll();
  shell.terminal.aside("Detached.");
}

function instructions(configuration: LaunchConfiguration): string {
  const { host, port } = configuration.connect;
  return [
    "VS Code and Cursor, among the configurations of .vscode/launch.json:",
    JSON.stringify(configuration, null, 2),
    "nvim-dap:",
    nvimDapConfiguration(configuration),
    `Listening for editors on ${host}:${port}. Ctrl-C detaches.`,
  ].join("\n\n");
}
