import { below } from "../inspect/source/paths.js";
import type { SourceMap } from "../inspect/source/source-map.js";
import { nearestCodeLine, splitLines } from "../syntax/lines.js";
import type { Suggestion } from "./diagnosis.js";
import type { PlanTarget } from "./plan.js";

/** How far into a function to look for a line that the container has too. */
const MAX_SKIP = 30;

/** Turns a suggestion into a breakpoint that can be set. Adds the doubts about it to `notes`. */
export async function targetOf(suggestion: Suggestion, source: SourceMap, notes: Set<string>): Promise<PlanTarget> {
  const { frame } = suggestion;
  const hint = below(source.root, suggestion.file) ?? suggestion.file;
  let { file, line } = suggestion;
  let remote = frame?.file;
  for (const { note } of suggestion.doubts ?? []) notes.add(note);
  if (frame && suggestion.verdict === "deployed") {
    [file, line] = [await source.placeOf(frame.file), frame.line];
  } else if (!frame) {
    for (let skip = 0; skip < MAX_SKIP && remote === undefined; skip++) {
      remote = (await source.toRemote(file, suggestion.line + skip).catch(() => undefined))?.file;
      if (remote !== undefined) line = suggestion.line + skip;
    }
  }
  const lines = splitLines((await source.text(file)) ?? "");
  if (!frame) line = nearestCodeLine(lines, line);
  return {
    file_hint: file === suggestion.file ? hint : file,
    rationale: suggestion.rationale,
    breakpoint_kind: suggestion.kind,
    file,
    line,
    function: suggestion.name,
    statement: (lines[line - 1] ?? frame?.source ?? "").trim().slice(0, 300),
    remote_file: remote ?? null,
    evidence: suggestion.evidence,
    confidence: suggestion.confidence,
  };
}
