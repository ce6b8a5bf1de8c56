import { below } from "../inspect/source/paths.js";
import type { SourceMap } from "../inspect/source/source-map.js";
import { nearestCodeLine, splitLines } from "../syntax/lines.js";
import type { Lead } from "./leads.js";
import type { PlanTarget } from "./plan.js";

/** How far into a function to look for a line that the container has too. */
const MAX_SKIP = 30;

/** Makes a lead a breakpoint that can be set as it stands, and says in `notes` where drift got in the way. */
export async function targetOf(lead: Lead, source: SourceMap, notes: Set<string>): Promise<PlanTarget> {
  const { frame } = lead;
  const hint = below(source.root, lead.file) ?? lead.file;
  let { file, line } = lead;
  let remote = frame?.file;
  if (frame && lead.changed && source.isProved) {
    [file, line] = [frame.file, frame.line];
    notes.add(
      `${frame.file}:${frame.line} was changed in the checkout (near ${hint}:${lead.line}), so the plan names the container's line.`,
    );
  } else if (frame && lead.changed) {
    notes.add(
      `${hint} no longer has the line that the log quotes from ${frame.file}:${frame.line}. Line ${line} is a guess.`,
    );
  } else if (frame && lead.moved) {
    notes.add(`${hint} differs from the code that ran: its line ${line} is line ${frame.line} there.`);
  } else if (!frame) {
    for (let skip = 0; skip < MAX_SKIP && remote === undefined; skip++) {
      remote = (await source.toRemote(file, lead.line + skip).catch(() => undefined))?.file;
      if (remote !== undefined) line = lead.line + skip;
    }
  }
  const lines = splitLines((await source.text(file)) ?? "");
  if (!frame) line = nearestCodeLine(lines, line);
  return {
    file_hint: file === lead.file ? hint : file,
    rationale: lead.rationale,
    breakpoint_kind: lead.kind,
    file,
    line,
    function: lead.name,
    statement: (lines[line - 1] ?? frame?.source ?? "").trim().slice(0, 300),
    remote_file: remote ?? null,
    evidence: lead.evidence,
    confidence: lead.confidence,
  };
}
