import { snapshot } from "../../operations/snapshot.js";
import { defineCommand } from "../command.js";
import { snapshotsText } from "../text/hits.js";
import { responseText } from "../text/request.js";
import { waitingInput } from "./waiting.js";

export const command = defineCommand({
  operation: snapshot,

  async run(shell, { input, words: [target] }) {
    const waiting = { ...input, ...(await waitingInput(shell, target, input.body)) };
    await shell.show(await shell.call(snapshot, waiting, { timeout: undefined }), ({ snapshots, response }) =>
      [snapshotsText(snapshots), ...responseText(response)].join("\n"),
    );
  },
});
