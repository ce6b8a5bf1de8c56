import { findingsOf, LIMITS, REPEATED_QUERY, timeText } from "../findings.js";
import { shortStatement } from "../statements.js";
import type { PageData } from "./data.js";
import { button, element, type Go, panel, placeText, span } from "./elements.js";

const STATEMENT_CHARS = 200;

export function titleOf({ file: { request }, summary }: PageData): string {
  return request ? `${request.method} ${request.path}` : (summary.calls[0]?.function ?? "Recording");
}

/** The request, where it ran, and what deserves a look first. */
export function header(data: PageData, go: Go): HTMLElement {
  const { request, instance, pid, python, recorded_at, duration_ms, limit } = data.file;
  const status =
    request && span(`status ${(request.status ?? 500) >= 400 ? "bad" : "good"}`, String(request.status ?? "no answer"));
  const facts = [
    timeText(duration_ms),
    `${instance}, pid ${pid}`,
    `Python ${python}`,
    recorded_at.replace(/T(.{8}).*/, " $1 UTC"),
  ];
  const headers = Object.entries(request?.headers ?? {}).map(([name, value]) => `${name}: ${value}\n`);
  const findings = findingsOf(data.summary).map(({ kind, text, step, ...place }) =>
    button("row finding", () => go(step), span(`tag ${kind}`, kind), span("name", text), span("dim", placeText(place))),
  );
  return element(
    "header",
    "",
    element("div", "title", element("h1", "", titleOf(data)), status, span("dim", facts.join(" · "))),
    request &&
      element(
        "details",
        "",
        element("summary", "dim", "Headers and body"),
        element("pre", "", ...headers, "\n", request.body),
      ),
    limit && element("p", "warn", LIMITS[limit]),
    element("div", "findings", ...findings),
  );
}

export function effectsPanel({ queries, file: { outgoing } }: PageData, go: Go): HTMLElement {
  const all = [
    ...queries.map((each) => ({
      ...each,
      text: shortStatement(each.statement, STATEMENT_CHARS),
      whole: each.statement,
    })),
    ...outgoing.map((each) => ({
      ...each,
      text: `${each.method} ${each.url} → ${each.status ?? "no answer"}`,
      whole: each.url,
    })),
  ].sort((a, b) => a.step - b.step);
  const rows = all.map(({ step, count, duration_ms, text, whole, error, ...place }) =>
    button(
      "row effect",
      () => go(step),
      span(count >= REPEATED_QUERY ? "count warn" : "count dim", `${count}×`),
      span("time", timeText(duration_ms)),
      Object.assign(
        element("code", "", text, error && span("bad", ` ${error}`), span("dim", `  ${placeText(place)}`)),
        { title: whole },
      ),
    ),
  );
  return panel(
    "effects",
    "Queries and outgoing calls",
    ...(rows.length > 0 ? rows : [element("p", "dim", "None was seen.")]),
  );
}
