import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, it } from "vitest";
import { run } from "../support/command.js";
import { REPOSITORY } from "../support/lab.js";

// It runs under tsx, as `npm run protocol` does. Vitest lists a module's exports in another order than Node.
const PROGRAM = `
import { pythonTypes } from "./scripts/python-types.js";
console.log(JSON.stringify(pythonTypes()));`;

it("has the Python stubs as `npm run protocol` writes them", async () => {
  const node = [process.execPath, "--import", "tsx", "--input-type=module", "--eval", PROGRAM];
  const written: Record<string, string> = JSON.parse(await run(["env", "-C", REPOSITORY, ...node]));
  expect(Object.keys(written)).toHaveLength(2);
  for (const [path, text] of Object.entries(written)) {
    expect(readFileSync(join(REPOSITORY, path), "utf8"), path).toBe(text);
  }
});
