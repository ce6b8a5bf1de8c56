import { PodbreakError } from "../../errors.js";
import { listContainers } from "../../operations/list-containers.js";
import type { Runner } from "../flags.js";
import { table } from "../text/layout.js";

const KINDS = new Map<string, "pods" | "processes" | undefined>([
  ["targets", undefined],
  ["target", undefined],
  ["containers", undefined],
  ["pods", "pods"],
  ["pod", "pods"],
  ["po", "pods"],
  ["processes", "processes"],
]);

export const run: Runner = async (shell, [kind = "targets"]) => {
  if (!KINDS.has(kind)) {
    throw new PodbreakError("INVALID_ARGUMENT", `There are no ${kind} to get.`, {
      hint: "Get targets, pods or processes.",
    });
  }
  const { allNamespaces, output } = shell.flags;
  const result = await shell.call(listContainers, { kind: KINDS.get(kind), all_namespaces: allNamespaces });
  await shell.show(result, ({ containers }) => {
    if (containers.length === 0) {
      shell.terminal.aside("Nothing was found.");
      return "";
    }
    const columns = [
      ...(allNamespaces ? (["namespace"] as const) : []),
      ...(["target", "name", "python", "status"] as const),
      ...(output === "wide" ? (["image", "ports", "id"] as const) : []),
    ];
    const rows = containers.map((row) => columns.map((column) => row[column] ?? ""));
    return table([columns.map((column) => column.toUpperCase()), ...rows]);
  });
};
