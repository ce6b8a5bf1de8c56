import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, it } from "vitest";
import { findingsOf } from "../../src/recording/findings.js";
import { Replay } from "../../src/recording/replay.js";
import { summarise } from "../../src/recording/summary.js";

it("calls a query or a call that was still under way waiting, and only one with an error failed", () => {
  const file = JSON.parse(readFileSync(join(import.meta.dirname, "samples/format-1.json"), "utf8"));
  const shared = { step: 1, file: "shop.py", line: 1, start_ms: 0, duration_ms: 1, count: 1 };
  file.queries = [
    { ...shared, statement: "BEGIN", error: "OperationalError" },
    { ...shared, statement: "COMMIT", error: "unfinished" },
  ];
  file.outgoing = [{ ...shared, method: "GET", url: "http://rates/", status: null, error: "unfinished" }];
  const findings = findingsOf(summarise(new Replay(file), (path) => path));
  expect(findings.filter(({ file }) => file === "shop.py").map(({ kind, text }) => `${kind} ${text}`)).toEqual([
    "failed OperationalError: BEGIN",
    "waiting COMMIT",
    "waiting GET http://rates/",
  ]);
});
