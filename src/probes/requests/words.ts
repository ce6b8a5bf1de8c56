import type { RequestFilter, RequestTally } from "../../agent/request-protocol.js";

/** What the workers saw of the requests that were waited for. */
export function explainRequests(tallies: readonly RequestTally[], { status, slower_than }: RequestFilter): string {
  const matched = tallies.reduce((sum, each) => sum + each.matched, 0);
  const samples = (field: "others" | "statuses") =>
    [...new Set(tallies.flatMap((each) => each[field]))].slice(0, 5).join(", ");
  if (matched === 0)
    return `No matching request was seen.${samples("others") && ` Among the others were: ${samples("others")}.`}`;
  const came = matched === 1 ? "One matching request came" : `${matched} matching requests came`;
  if (!status && slower_than === null) return `${came}.`;
  return `${came}.${samples("statuses") && ` Those that did not qualify ended with ${samples("statuses")}.`}`;
}

/** Such as `a request (POST /orders) that ends with 5xx`. */
export function describeRequests({ only, status, slower_than }: RequestFilter): string {
  const conditions = only.map(({ header, method, pieces }) =>
    header ? `with the header ${header}` : [method, pieces.join("*") || "/"].filter(Boolean).join(" "),
  );
  const codes = status && [...String(status.low)].map((digit, at) => (digit === String(status.high)[at] ? digit : "x"));
  const outcomes = [codes && `ends with ${codes.join("")}`, slower_than !== null && `takes over ${slower_than} s`];
  const outcome = outcomes.filter(Boolean).join(" and ");
  return ["a request", conditions.length > 0 && `(${conditions.join(", ")})`, outcome && `that ${outcome}`]
    .filter(Boolean)
    .join(" ");
}
