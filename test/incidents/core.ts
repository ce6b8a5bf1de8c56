import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect } from "vitest";
import { run } from "../support/command.js";
import type { Answer } from "../support/mcp.js";
import type { Lack } from "../support/requirements.js";
import { FOLDER, ownFrame, PLANTED, placeOf } from "./incidents.js";

export const coreLack: Lack =
  process.platform === "linux" && /^core[^/]*$/.test(readFileSync("/proc/sys/kernel/core_pattern", "utf8"))
    ? undefined
    : "the kernel does not write a core file into the working directory";

export const buildExtension = (folder: string) =>
  run(["gcc", "-g", "-shared", "-fPIC", "-o", join(folder, "parcel.so"), join(FOLDER, "parcel.c")]);

export function expectCrash(result: Answer): void {
  expect(result, JSON.stringify(result)).toMatchObject({ ok: true, healthy: false, notes: [] });
  const [crashed, ...others] = result.workers[0].threads;
  expect(result.summary).toMatch(/^SIGSEGV: .* crashed in ship at crash.py/);
  expect(crashed.frames.slice(0, 3)).toMatchObject([
    { name: "weight_of", native: true },
    { name: "weigh", native: true },
    { name: "ship", ...placeOf("crash", "crash.py") },
  ]);
  expect(ownFrame(crashed).locals).toContainEqual(expect.objectContaining({ name: "sizes", value: "[3, 4]" }));
  expect(others.map(({ state }: Answer) => state)).toEqual(["idle", "idle"]);
  expect(JSON.stringify(result)).not.toContain(PLANTED.slice(0, 6));
}
