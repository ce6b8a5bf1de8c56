import { text } from "node:stream/consumers";
import { PodbreakError } from "../../errors.js";
import { exec } from "../../operations/exec.js";
import type { WorkerAnswer } from "../../probes/exec.js";
import { plural } from "../../spelling.js";
import { defineCommand } from "../command.js";
import { colours } from "../terminal.js";
import { indent } from "../text/layout.js";

export const command = defineCommand({
  operation: exec,

  async run(shell, { input, words }) {
    const rest = [...words];
    const container = shell.target(shell.flags.selector && rest.length < 2 ? undefined : rest.shift());
    const [given] = rest;
    if (given === undefined)
      throw new PodbreakError("INVALID_ARGUMENT", "No code was given.", { hint: "Quote it, or pass - to read stdin." });
    const code = given === "-" ? await text(process.stdin) : given;
    const call = { ...input, container, code, timeout_s: shell.flags.timeout };
    const result = await shell.call(exec, call, { timeout: undefined });
    await shell.show(result, ({ results }) => answersText(results));
    if (result.ok && result.results.some(({ error }) => error !== undefined)) shell.fail();
  },
});

/** Workers that gave the same answer share it, the commonest first. */
function answersText(answers: WorkerAnswer[]): string {
  const groups = new Map<string, WorkerAnswer[]>();
  for (const answer of answers) {
    const { output, result, error } = answer;
    const said = [output.replace(/\n$/, ""), result, error && colours.red(error)].filter(Boolean).join("\n");
    groups.set(said, [...(groups.get(said) ?? []), answer]);
  }
  return [...groups]
    .sort(([, a], [, b]) => b.length - a.length)
    .map(([said, group]) => {
      const names = group.map(({ instance, pid }) => `${instance} pid ${pid}`).join(", ");
      const who = groups.size > 1 || group.length === 1 ? names : `All ${plural(group.length, "worker")}`;
      return `${colours.bold(who)}\n${indent(said || colours.dim("Done, with no result."))}`;
    })
    .join("\n");
}
