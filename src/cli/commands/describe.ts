import { cut } from "../../cut.js";
import { context } from "../../operations/context.js";
import type { ProcessRow } from "../../toolkit/fields/process.js";
import { WAYS_IN } from "../../workers/ways-in.js";
import { view } from "../command.js";
import { colours } from "../terminal.js";
import { indent, seconds, shortPath, table } from "../text/layout.js";

const COMMAND_CHARS = 90;

export const command = view(context, (described, shell) => {
  const mappings = described.path_mappings.map(
    ({ local_root, remote_root }) => `${shortPath(local_root)} -> ${remote_root}`,
  );
  const summary = facts({
    Target: [described.container],
    Python: [described.python_version ?? "unknown"],
    "Working dir": [described.working_dir ?? "unknown"],
    Listening: described.ports_snapshot?.split("\n") ?? ["nowhere"],
    Mappings: mappings.length > 0 ? mappings : ["none"],
    Drift: described.drifted.length > 0 ? described.drifted.map(shortPath) : ["none found"],
  });
  const instances = described.instances.map(({ name, image, status, way_in, refusal, pause_limit_s, patched_pids }) => {
    const details = facts({
      Image: [image],
      Status: [status],
      "Way in": [
        WAYS_IN.find((way) => way.name === way_in)?.description ?? colours.red("none"),
        ...(refusal ? [refusal] : []),
      ],
      "Pause limit": [seconds(pause_limit_s)],
      Patch: patched_pids.length > 0 ? [colours.yellow(`live, in pid ${patched_pids.join(", ")}`)] : [],
    });
    const processes = described.processes.filter(({ instance }) => instance === name);
    return `${colours.bold(name)}\n${indent([details, tree(processes, shell.flags.output === "wide")].filter(Boolean).join("\n\n"))}`;
  });
  return [summary, ...instances].join("\n\n");
});

function facts(values: Record<string, string[]>): string {
  return table(
    Object.entries(values).flatMap(([label, lines]) => lines.map((line, index) => [index ? "" : `${label}:`, line])),
  );
}

function tree(processes: ProcessRow[], wide: boolean): string {
  const rows = (process: ProcessRow, depth: number): string[][] => {
    const command = process.cmd.replace(/\s+/g, " ");
    const shown = wide ? command : cut(command, COMMAND_CHARS);
    const children = processes.filter(({ pid, ppid }) => ppid === process.pid && pid !== ppid);
    return [
      [String(process.pid), process.role, process.server ?? "", "  ".repeat(depth) + shown],
      ...children.flatMap((child) => rows(child, depth + 1)),
    ];
  };
  const roots = processes.filter(({ ppid }) => !processes.some(({ pid }) => pid === ppid));
  return roots.length > 0
    ? table([["PID", "ROLE", "SERVER", "COMMAND"], ...roots.flatMap((root) => rows(root, 0))])
    : "";
}
