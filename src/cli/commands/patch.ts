import { existsSync } from "node:fs";
import { resolve } from "node:path";
import { patch } from "../../operations/patch.js";
import { currentCheckout } from "../../patching/differences.js";
import { Saves } from "../../patching/saves.js";
import { plural } from "../../spelling.js";
import type { Success } from "../../toolkit/result.js";
import { whenAborted } from "../../waiting.js";
import { defineCommand } from "../command.js";
import { printable } from "../printable.js";
import { colours } from "../terminal.js";
import { shortPath } from "../text/layout.js";
import { responseText } from "../text/request.js";

/** `--resend` waits for a failing request until Ctrl-C, or as long as a snapshot may wait. */
const UNTIL_INTERRUPTED_S = 86_400;

export const command = defineCommand({
  operation: patch,
  own: {
    watch: ["--watch", "apply each save"],
    resend: ["--resend", "wait for a failing request, and send it again after each change"],
  },

  async run(shell, { input, own: { watch = false, resend }, words }) {
    const { terminal, toolkit, flags } = shell;
    const named = [...words];
    const container = shell.target(flags.selector ? undefined : named.shift());
    // A path is relative to the working directory if it exists there, and otherwise to the checkout.
    const files = named.map((file) => (existsSync(file) ? resolve(file) : file));
    const given = { ...input, container, files, resend, timeout_s: flags.timeout ?? UNTIL_INTERRUPTED_S };
    const onLine = (line: string) =>
      shell.isStructured ? terminal.aside(printable(line)) : terminal.print(printable(line));
    const apply = () => shell.call(patch, given, { timeout: undefined, onLine });
    if (input.revert)
      return shell.show(await apply(), ({ workers }) => (workers.length ? revertedText(workers.length) : ""));

    toolkit.patches.staysAttached = watch;
    using saves = new Saves();
    const { source: root, mappings: explicit = [] } = toolkit.settings;
    const follow = () =>
      saves.follow(
        files.length > 0 ? files.map((file) => resolve(root, file)) : currentCheckout({ root, explicit }).files,
      );
    if (watch) follow();
    const first = await apply();
    await (watch && first.ok ? shell.print(first, outcomeText, true) : shell.show(first, outcomeText));
    if (!first.ok) return;
    const [live] = toolkit.patches.all;
    if (!live) {
      if (first.refused.length > 0) shell.fail();
      return;
    }

    toolkit.patches.onNote = (text) => terminal.note(shell.safe(text));
    terminal.aside(`Armed. ${watch ? "Each save is applied. " : ""}Ctrl-C puts the old code back.`);
    const over = new AbortController();
    const end = () => over.abort();
    Promise.race([live.ended, whenAborted(shell.signal)]).then(end, end);
    while (await saves.next(over.signal)) {
      await shell.print(await apply(), outcomeText, true);
      follow();
    }
    if (!shell.signal.aborted) return shell.fail();
    const count = live.debuggees.length;
    await live.close();
    terminal.aside(revertedText(count));
  },
});

const revertedText = (count: number) => `The old code is back in ${plural(count, "worker")}.`;

function outcomeText({ patched, names, refused, workers, resent, response }: Success<typeof patch>): string {
  if (refused.length > 0) {
    const reasons = refused.map(
      ({ file, line, reason }) => `${colours.red("Refused")} ${shortPath(file)}:${line}: ${reason}`,
    );
    return [...reasons, "Nothing was changed."].join("\n");
  }
  const live = patched.length + names.length > 0 ? [`Live in ${plural(workers.length, "worker")}.`] : [];
  if (!resent) return live.join("\n");
  const { method, path, before, after } = resent;
  const colour = after !== null && after < 400 ? colours.green : colours.red;
  const statuses = `${method} ${path}: ${before ?? "no answer"} → ${colour(String(after ?? "no answer"))}`;
  return [...live, statuses, ...responseText(response).slice(1)].join("\n");
}
