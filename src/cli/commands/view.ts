import { resolve } from "node:path";
import { HOST, launchConfiguration } from "../../editor/launch-configuration.js";
import { PodbreakError } from "../../errors.js";
import { recording } from "../../operations/recording.js";
import { Replay } from "../../recording/replay.js";
import { readRecording } from "../../recording/storage.js";
import { locator } from "../../toolkit/fields/recording.js";
import { DEFAULT_PORT } from "../../toolkit/fields/session.js";
import { whenAborted } from "../../waiting.js";
import { defineCommand } from "../command.js";
import type { Shell } from "../shell.js";
import { editorInstructions } from "../text/editors.js";
import { answerText } from "../text/recording.js";

export const command = defineCommand({
  operation: recording,
  own: {
    listen: [
      "--listen [port]",
      `serve editors on this loopback port (default: ${DEFAULT_PORT}), with step back`,
      "port",
    ],
    html: ["--html <page>", "write it as one self-contained page"],
  },

  async run(shell, { input, own: { listen, html }, words: [given = ""] }) {
    const file = resolve(given);
    const isAsked = Object.values(input).some((each) => each !== undefined);
    if ([isAsked, listen !== undefined, html !== undefined].filter(Boolean).length > 1)
      throw new PodbreakError("INVALID_ARGUMENT", "A question, --listen and --html do not go together.", {
        hint: "Choose one.",
      });
    if (html !== undefined) {
      await (await import("../../recording/html.js")).savePage(resolve(html), await readRecording(file));
      return shell.print({ ok: true, file: resolve(html), notes: [] }, () => `Wrote ${html}.`);
    }
    if (listen !== undefined) return serveEditors(shell, file, listen === true ? DEFAULT_PORT : listen);

    const result = await shell.call(recording, { ...input, file });
    await shell.show(result, answerText);
    if (!result.ok || isAsked || shell.isStructured || result.recording?.steps === 0) return;
    await (await import("../replay/prompt.js")).runReplayPrompt(shell, new Replay(await readRecording(file)));
  },
});

async function serveEditors(shell: Shell, file: string, port: number): Promise<void> {
  const replay = new Replay(await readRecording(file));
  const { serveReplay } = await import("../../editor/replay/endpoint.js");
  const endpoint = await serveReplay(replay, locator(replay, shell.toolkit.settings.source), port);
  const launch_configuration = launchConfiguration("recording", HOST, endpoint.port);
  const result = { ok: true as const, host: HOST, port: endpoint.port, launch_configuration, notes: [] };
  await shell.print(result, () => editorInstructions(launch_configuration, "Ctrl-C ends it."), true);
  await whenAborted(shell.signal);
  endpoint.close();
}
