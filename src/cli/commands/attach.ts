import { attach } from "../../operations/attach.js";
import { setBreakpoint } from "../../operations/breakpoints.js";
import { parseLocation } from "../../session/location.js";
import type { Runner } from "../flags.js";
import { breakpointText } from "../prompt/commands/breakpoints.js";
import { converse } from "../prompt/converse.js";
import { plural } from "../text/layout.js";

export const run: Runner = async (shell, [target]) => {
  const { break: breaks = [], plan, pid, maxPause } = shell.flags;
  const locations = breaks.map(parseLocation);
  const attached = await shell.call(attach, {
    container: shell.target(target),
    pid,
    apply_plan: plan,
    max_pause_s: maxPause,
  });
  if (!attached.ok) return shell.show(attached, () => "");

  for (const location of locations) {
    const set = await shell.call(setBreakpoint, location);
    if (!set.ok) return shell.show(set, () => "");
    const { ok, notes, ...breakpoint } = set;
    attached.notes.push(...notes);
    attached.breakpoints.push(breakpoint);
  }
  // Printed only now, so that whoever reads it can rely on the next request stopping.
  await shell.print(
    attached,
    ({ workers, breakpoints }) => {
      const instances = [...new Set(workers.map(({ instance }) => instance))].join(", ");
      const next =
        breakpoints.length > 0 ? "Waiting for a request to reach it." : "Set a breakpoint with `b FILE:LINE`.";
      const summary = `Attached to ${plural(workers.length, "worker")} of ${instances}.`;
      return [summary, ...breakpoints.map(breakpointText), `${next} \`help\` lists the commands.`].join("\n");
    },
    true,
  );
  await converse(shell);
};
