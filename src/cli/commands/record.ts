import { resolve } from "node:path";
import { PodbreakError } from "../../errors.js";
import { record } from "../../operations/record.js";
import { PAGE_START, savePage } from "../../recording/html.js";
import { cachedPath } from "../../recording/storage.js";
import { requireWritable } from "../../saving.js";
import { defineCommand } from "../command.js";
import { colours } from "../terminal.js";
import { shortPath } from "../text/layout.js";
import { recordingText } from "../text/recording.js";
import { responseText } from "../text/request.js";
import { waitingInput } from "./waiting.js";

export const command = defineCommand({
  operation: record,
  own: { html: ["--html <page>", "also write it as one self-contained page"] },

  async run(shell, { input, own: { html }, words: [target] }) {
    const isMasked = shell.flags.redact !== false;
    if (html !== undefined && !isMasked)
      throw new PodbreakError("INVALID_ARGUMENT", "A page is always masked.", {
        hint: "Leave out --html or --no-redact.",
      });
    if (html !== undefined) await requireWritable(resolve(html), PAGE_START);
    const waiting = { ...input, ...(await waitingInput(shell, target, input.body)) };
    // A cache that cannot be written is no reason not to record.
    const save =
      input.save === undefined
        ? await (isMasked ? cachedPath().catch(() => undefined) : undefined)
        : resolve(input.save);
    const result = await shell.call(record, { ...waiting, save }, { timeout: undefined });
    await shell.show(result, ({ recording, response, file }) => {
      const next = file ? ["", colours.dim(`Step through it: podbreak view ${shortPath(file)}`)] : [];
      return [
        ...(recording ? [recordingText(recording)] : []),
        ...(response ? [""] : []),
        ...responseText(response),
        ...next,
      ].join("\n");
    });
    if (result.ok && result.recording && html !== undefined) {
      await savePage(resolve(html), shell.toolkit.kept.recordings.require(result.recording.id));
      shell.terminal.aside(`Wrote ${html}.`);
    }
  },
});
