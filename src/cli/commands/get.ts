import { PodbreakError } from "../../errors.js";
import { listContainers } from "../../operations/list-containers.js";
import { RUNTIMES } from "../../runtime/runtimes.js";
import { defineCommand } from "../command.js";
import { table } from "../text/layout.js";

/** These kinds list pods if a cluster is named, and containers otherwise. */
const ANY_KIND = ["targets", "target", "containers"];

function kindOf(word: string): string | undefined {
  const kind = RUNTIMES.find(({ kinds }) => kinds.includes(word))?.kinds[0];
  if (kind !== undefined || ANY_KIND.includes(word)) return kind;
  const choices = ["targets", ...RUNTIMES.flatMap(({ kinds }) => kinds[0] ?? [])];
  throw new PodbreakError("INVALID_ARGUMENT", `There are no ${word} to get.`, {
    hint: `Get ${choices.slice(0, -1).join(", ")} or ${choices.at(-1)}.`,
  });
}

export const command = defineCommand({
  operation: listContainers,

  async run(shell, { input, words: [word = "targets"] }) {
    const result = await shell.call(listContainers, { ...input, kind: kindOf(word) });
    await shell.show(result, ({ containers }) => {
      if (containers.length === 0) {
        shell.terminal.aside("Nothing was found.");
        return "";
      }
      const columns = [
        ...(input.all_namespaces ? (["namespace"] as const) : []),
        ...(["target", "name", "python", "status"] as const),
        ...(shell.flags.output === "wide" ? (["image", "ports", "id"] as const) : []),
      ];
      const rows = containers.map((row) => columns.map((column) => row[column] ?? ""));
      return table([columns.map((column) => column.toUpperCase()), ...rows]);
    });
  },
});
