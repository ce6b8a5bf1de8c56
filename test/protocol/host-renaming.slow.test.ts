import { join } from "node:path";
import { beforeAll, describe, expect, it } from "vitest";
import { run } from "../support/command.js";
import { repositoryCopy } from "../support/repository-copy.js";
import { renameIn } from "./renaming.js";

describe("tsc", () => {
  const copy = repositoryCopy(["package.json", "tsconfig.json", "src"], ["node_modules"]);
  const tsc = () => run(["env", "-C", copy, "node_modules/.bin/tsc"]);

  beforeAll(async () => {
    await tsc(); // The copy must pass as it is, or a failure below would prove nothing.
  });

  it.each([
    ["an agent's parameter", "expires_in", "agent/protocol.ts", "probes/snapshot.ts"],
    ["a field of an event", "resumes_in", "agent/protocol.ts", "debugger/held-thread.ts"],
    ["a relay's parameter", "base_env", "link/protocol.ts", "workers/launch/run.ts"],
    ["a field of a relay's result", "libpython", "link/protocol.ts", "inspect/inspection.ts"],
    ["a parameter in a call", "just_my_code", "debugger/session.ts", "debugger/session.ts"],
  ])("fails when %s, `%s`, is renamed in %s alone", async (_, name, file, blamed) => {
    renameIn(join(copy, "src", file), name);
    await expect(tsc()).rejects.toThrow(`src/${blamed}(`);
  });
});
