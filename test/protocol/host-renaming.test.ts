import { cpSync, mkdtempSync, readFileSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, beforeAll, describe, expect, it } from "vitest";
import { run } from "../support/command.js";
import { REPOSITORY } from "../support/lab.js";

describe("tsc", () => {
  let copy: string;
  const tsc = () => run(["env", "-C", copy, "node_modules/.bin/tsc"]);

  beforeAll(async () => {
    copy = mkdtempSync(join(tmpdir(), "podbreak-protocol-"));
    for (const path of ["package.json", "tsconfig.json", "src"]) {
      cpSync(join(REPOSITORY, path), join(copy, path), { recursive: true });
    }
    symlinkSync(join(REPOSITORY, "node_modules"), join(copy, "node_modules"));
    await tsc(); // The copy must pass as it is, or a failure below would prove nothing.
  });
  afterAll(() => rmSync(copy, { recursive: true, force: true }));

  it.each([
    ["an agent's parameter", "expires_in", "agent/protocol.ts", "probes/snapshot.ts"],
    ["a field of an event", "resumes_in", "agent/protocol.ts", "debugger/held-thread.ts"],
    ["a relay's parameter", "base_env", "link/protocol.ts", "workers/launch/run.ts"],
    ["a field of a relay's result", "libpython", "link/protocol.ts", "inspect/inspection.ts"],
    ["a parameter in a call", "just_my_code", "debugger/session.ts", "debugger/session.ts"],
  ])("fails when %s, `%s`, is renamed in %s alone", async (_, name, file, blamed) => {
    const path = join(copy, "src", file);
    const original = readFileSync(path, "utf8");
    writeFileSync(path, original.replace(new RegExp(`\\b${name}\\b`, "g"), `${name}_renamed`));
    try {
      await expect(tsc()).rejects.toThrow(`src/${blamed}(`);
    } finally {
      writeFileSync(path, original);
    }
  });
});
