import { createHash } from "node:crypto";
import { requireWritable, writePrivate } from "../saving.js";
import type { RecordingFile } from "./format.js";
import type { PageData } from "./page/data.js";
import { PAGE_ASSETS } from "./page-assets.js";
import { Replay } from "./replay.js";
import { groupedQueries, summarise } from "./summary.js";

export const PAGE_START = /^<!doctype html>\n<!-- podbreak recording -->/;

const hashSource = (text: string) => `'sha256-${createHash("sha256").update(text).digest("base64")}'`;

/** Recorded text is only in the JSON, and the script shows it as text. The policy lets nothing else load or run. */
function pageOf(file: RecordingFile): string {
  const { script, style } = PAGE_ASSETS;
  const data: PageData = { file, summary: summarise(new Replay(file), (name) => name), queries: groupedQueries(file) };
  return `<!doctype html>
<!-- podbreak recording -->
<html lang="en">
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; script-src ${hashSource(script)}; style-src ${hashSource(style)}; base-uri 'none'; form-action 'none'">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>podbreak recording</title>
<style>${style}</style>
<body>
<noscript>This page needs JavaScript to show the recording.</noscript>
<script type="application/json" id="recording">${JSON.stringify(data).replaceAll("<", "\\u003c")}</script>
<script>${script}</script>
</body>
</html>
`;
}

export async function savePage(path: string, file: RecordingFile): Promise<void> {
  await requireWritable(path, PAGE_START);
  await writePrivate(path, pageOf(file));
}
