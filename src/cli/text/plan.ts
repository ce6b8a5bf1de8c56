import { cut } from "../../cut.js";
import type { PlanFailure, PlanTarget } from "../../plan/plan.js";
import type { PlanResult } from "../../toolkit/fields/plan.js";
import { colours } from "../terminal.js";
import { placeText } from "./capture.js";
import { highlight } from "./highlight.js";
import { indent } from "./layout.js";

const { bold, dim, green, red } = colours;
const SUMMARY_CHARS = 160;

/** The latest failure, the targets, then the other failures. `wide` adds the log's lines that point at each target. */
export function planText({ failures: [latest, ...earlier], targets, log_lines }: PlanResult, wide: boolean): string {
  const nothing = log_lines === 0 ? bold("The log is empty") : bold(green("No failure found"));
  return [
    latest ? `${bold(red(cut(latest.summary, SUMMARY_CHARS)))}\n${indent(detailsOf(latest))}` : nothing,
    ...targets.map((target, index) => targetText(target, index + 1, wide)),
    ...(earlier.length > 0 ? [`Earlier failures\n${indent(earlier.map(earlierText).join("\n"))}`] : []),
  ].join("\n\n");
}

function targetText(target: PlanTarget, rank: number, wide: boolean): string {
  const { breakpoint_kind, confidence, statement, rationale, evidence } = target;
  const heading = `${rank}. ${placeText(target)} in ${bold(target.function)} ${dim(`(${breakpoint_kind}, ${confidence} confidence)`)}`;
  const quotes = wide ? evidence.map((line) => dim(`log: ${line}`)) : [];
  return `${heading}\n${indent([...(statement ? [`  ${highlight(statement)}`] : []), rationale, ...quotes].join("\n"), "   ")}`;
}

function earlierText(failure: PlanFailure): string {
  return `${cut(failure.summary, SUMMARY_CHARS)}\n${indent(dim(detailsOf(failure)))}`;
}

function detailsOf(failure: PlanFailure): string {
  return `${failure.cause ? `began as ${cut(failure.cause, SUMMARY_CHARS)}\n` : ""}${circumstancesOf(failure)}`;
}

function circumstancesOf({ endpoint, task, count, last_seen, instance }: PlanFailure): string {
  const time = last_seen?.replace(/(?<=:\d\d)[.,]\d+/, "");
  const seen = `${count === 1 ? "once" : `${count} times`}${time ? `${count === 1 ? "" : ", last"} at ${time}` : ""}`;
  return [endpoint ?? (task && `task ${task}`), seen + (instance ? ` in ${instance}` : "")].filter(Boolean).join(", ");
}
