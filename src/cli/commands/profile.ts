import { resolve } from "node:path";
import { profile } from "../../operations/profile.js";
import type { Profile } from "../../probes/profile/hottest.js";
import { plural } from "../../spelling.js";
import { defineCommand } from "../command.js";
import { colours } from "../terminal.js";
import { placeText } from "../text/capture.js";
import { highlight } from "../text/highlight.js";
import { shortPath, table } from "../text/layout.js";

const { dim, green, red } = colours;
const share = (percent: number) => `${percent.toFixed(1)}%`.padStart(6);

export const command = defineCommand({
  operation: profile,

  async run(shell, { input, words: [target] }) {
    const save = input.save && resolve(input.save);
    await shell.show(await shell.call(profile, { ...input, save, container: shell.target(target) }), profileText);
  },
});

function profileText({ healthy, summary, functions, lines, ...rest }: Profile): string {
  const byFunction = functions.map((each) => [
    share(each.self_percent),
    share(each.total_percent),
    each.function,
    placeText(each),
  ]);
  const byLine = lines.map(({ source = "", inside, ...each }) => [
    share(each.percent),
    placeText(each),
    highlight(source) + (inside ? dim(`  (in ${inside})`) : ""),
  ]);
  const taken = `${plural(rest.samples, "sample")} of ${plural(rest.workers.length, "worker")} in ${rest.duration_s} s`;
  const elsewhere = rest.elsewhere_percent > 0 ? `, ${rest.elsewhere_percent}% of them outside your code` : "";
  return [
    (healthy ? green : red)(summary),
    ...(functions.length > 0
      ? [
          table([["   OWN", " TOTAL", "FUNCTION", ""].map(dim), ...byFunction]),
          table([["   OWN", "LINE", ""].map(dim), ...byLine]),
        ]
      : []),
    dim(`${taken}${elsewhere}.${rest.file ? ` Wrote ${shortPath(rest.file)}.` : ""}`),
  ].join("\n\n");
}
