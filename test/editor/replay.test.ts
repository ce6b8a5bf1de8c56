import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { describe, expect, it, onTestFinished } from "vitest";
import { serveReplay } from "../../src/editor/replay/endpoint.js";
import type { RecordingFile } from "../../src/recording/format.js";
import { Replay } from "../../src/recording/replay.js";
import { parseRecording } from "../../src/recording/storage.js";
import { TestEditor } from "./client.js";

const SAMPLE = join(import.meta.dirname, "../recording/samples/format-1.json");
const sample = () => parseRecording(readFileSync(SAMPLE, "utf8"), SAMPLE);

async function editorOn(file: RecordingFile, locate = (name: string) => name): Promise<TestEditor> {
  const endpoint = await serveReplay(new Replay(file), locate, 0);
  onTestFinished(() => endpoint.close());
  const editor = await TestEditor.connect(endpoint.port);
  await editor.event("stopped");
  return editor;
}

describe("an editor on a recording", () => {
  it.each([
    ["stops at a swallowed exception", {}, { reason: "exception" }],
    [
      "passes over an exception that only answered a lookup",
      { type: "AttributeError", message: "'Rate' object has no attribute '__wrapped__'", handled: false },
      { reason: "step", description: "End of the recording" },
    ],
  ])("%s when it continues", async (_, change, stop) => {
    const file = sample();
    await using editor = await editorOn({
      ...file,
      exceptions: file.exceptions.map((each) => ({ ...each, ...change })),
    });
    await editor.ask("setExceptionBreakpoints", { filters: ["raised"] });
    await editor.ask("continue", { threadId: 1 });
    expect(await editor.event("stopped")).toMatchObject(stop);
  });

  it.each([
    ["in Latin-1", "# coding: latin-1\nname = 'é'", (text: string) => Buffer.from(text, "latin1")],
    ["that starts with a byte order mark", "name = 'é'", (text: string) => Buffer.from(`\ufeff${text}`)],
  ])("opens the checkout's own copy of an unchanged file %s", async (_, source, encode) => {
    const folder = mkdtempSync(join(tmpdir(), "podbreak-replay-"));
    onTestFinished(() => rmSync(folder, { recursive: true }));
    const path = join(folder, "health.py");
    writeFileSync(path, encode(source));
    const file = { ...sample(), sources: [{ file: "health.py", line: 1, source }] };
    await using editor = await editorOn(file, (name) => join(folder, name));
    const { stackFrames } = await editor.ask("stackTrace", { threadId: 1 });
    expect(stackFrames[0].source).toEqual({ name: "health.py", path });
  });
});
