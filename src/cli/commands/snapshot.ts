import { snapshot } from "../../operations/snapshot.js";
import { defineCommand } from "../command.js";
import { snapshotsText } from "../text/hits.js";

export const command = defineCommand({
  operation: snapshot,

  async run(shell, { input, words: [target] }) {
    // Here --timeout is the wait for a hit, so that its end can be explained.
    const waiting = { ...input, container: shell.target(target), timeout_s: shell.flags.timeout };
    await shell.show(await shell.call(snapshot, waiting, { timeout: undefined }), ({ snapshots }) =>
      snapshotsText(snapshots),
    );
  },
});
