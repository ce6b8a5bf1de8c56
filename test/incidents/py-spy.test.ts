import { join } from "node:path";
import { afterEach, expect, it, vi } from "vitest";
import { findPySpy, MACHINES } from "../../src/outside/py-spy/find.js";
import { parseFolded } from "../../src/outside/py-spy/sample.js";
import { writeCopy } from "../../src/package-files.js";
import { testFolder } from "../support/folders.js";

afterEach(() => void vi.unstubAllEnvs());

it.each(MACHINES)("py-spy for %s is downloaded with its licence, and a changed copy is never used", async (machine) => {
  const folder = testFolder();
  const find = () => findPySpy(machine, undefined, join(folder, "nowhere"));
  vi.stubEnv("XDG_CACHE_HOME", folder);
  const { origin, copy, program } = await find();
  const [path = "", licence] = Object.keys(copy);
  expect(licence).toMatch(/LICENSE$/);

  vi.stubEnv("PATH", join(folder, "nowhere"));
  expect((await find()).program.equals(program)).toBe(true);
  await writeCopy({ [path]: Buffer.concat([program, Buffer.alloc(1)]) }, origin);
  await expect(find()).rejects.toMatchObject({ code: "READER_UNAVAILABLE", hint: expect.stringContaining(path) });
});

it("reads frames whose names and paths have brackets, spaces and semicolons", () => {
  const line = "<module> (/my app (old)/a;b.py:9);f.<locals>.g (<string>:1);std::sort(int (*)()) (/lib/x.so) 12\n";
  expect(parseFolded(line, true)).toEqual([
    {
      count: 12,
      frames: [
        { name: "std::sort(int (*)())", file: "/lib/x.so", line: 0, native: true },
        { name: "g", file: "<string>", line: 1 },
        { name: "<module>", file: "/my app (old)/a;b.py", line: 9 },
      ],
    },
  ]);
});
