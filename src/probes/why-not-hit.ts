import type { LineReport, Tally } from "../agent/protocol.js";
import { mention } from "../hints.js";

const times = (count: number) => (count === 1 ? "once" : `${count} times`);

/** Why nothing was caught at a line, from what each worker saw of it. */
export function explainLine(
  place: string,
  reports: readonly LineReport[],
  drifted: boolean,
  blindSpots: readonly string[] = [],
): string {
  const copies = [...new Set(reports.flatMap((report) => report.copies))].join(", ");
  if (reports.some(({ reached }) => reached > 0)) return explainTallies(`${place} was reached`, reports);
  if (reports.some(({ elsewhere }) => elsewhere)) return explainElsewhere(`${place} was reached`, reports);
  if (reports.length === 0) return `${place} is set in no worker.`;
  if (!reports.some(({ loaded }) => loaded)) {
    return copies
      ? `${place} is in a file that is not loaded: another copy runs, ${copies}. Map that one with ${mention.setting("path_mappings")}.`
      : `${place} is in a module that is not loaded: no process that is watched has imported it.`;
  }
  const drift = drifted
    ? " The file has drifted: it differs from the one that runs, so your change may not be deployed."
    : "";
  const others = copies ? ` Another copy is loaded too: ${copies}.` : "";
  return `${unseen(`No request was seen to reach ${place}.`, blindSpots)}${drift}${others}`;
}

/** Why nothing was caught on an exception. */
export function explainRaises(
  exception: string,
  tallies: readonly Tally[],
  blindSpots: readonly string[] = [],
): string {
  const what = ["raised", "uncaught", "user_uncaught"].includes(exception) ? `${exception} exception` : exception;
  if (tallies.some(({ reached }) => reached > 0)) return explainTallies(`The ${what} came`, tallies);
  if (tallies.some(({ elsewhere }) => elsewhere)) return explainElsewhere(`The ${what} came`, tallies);
  const unreached = unseen(`No ${what} was seen to reach the application's code.`, blindSpots);
  return exception === what && !exception.includes(".")
    ? `${unreached} If it is a built-in class, name it builtins.${what} to watch inside libraries too.`
    : unreached;
}

function explainElsewhere(happened: string, tallies: readonly Tally[]): string {
  const total = tallies.reduce((sum, { elsewhere = 0 }) => sum + elsewhere, 0);
  return `${happened} ${times(total)}, but not in a matching request.`;
}

function unseen(observation: string, blindSpots: readonly string[]): string {
  return [observation, ...new Set(blindSpots)].join(" ");
}

/** Why something that did happen was not caught. */
function explainTallies(happened: string, tallies: readonly Tally[]): string {
  const total = (field: "reached" | "false" | "raised") => tallies.reduce((sum, tally) => sum + tally[field], 0);
  if (total("raised") > 0) {
    const error = tallies.findLast((tally) => tally.error)?.error;
    return `${happened}, but its condition raised ${times(total("raised"))}: ${error}`;
  }
  if (total("false") > 0) return `${happened}, but its condition was false ${times(total("false"))}.`;
  return `${happened} ${times(total("reached"))} earlier, and no request has come since.`;
}
