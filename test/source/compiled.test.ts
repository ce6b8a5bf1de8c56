import { readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, it } from "vitest";
import { compareCompiled, isVersionOfCompiled, pairWithCompiled } from "../../src/inspect/source/compiled.js";
import type { Outline } from "../../src/inspect/source/remote-files.js";
import { run } from "../support/command.js";
import { folderWith, testFolder } from "../support/folders.js";
import { REPOSITORY } from "../support/lab.js";
import { anyPython, everyPython, type Python } from "../support/pythons.js";
import { describeUnless } from "../support/requirements.js";

async function outlinesOf({ path }: Python, files: string[]): Promise<Outline[]> {
  const program = join(import.meta.dirname, "outlines.py");
  return JSON.parse(await run([path, "-I", "-B", program, join(REPOSITORY, "src/python"), testFolder(), ...files]));
}

for (const python of everyPython()) {
  describeUnless(python.lack, `code that Python ${python.version} has compiled`, () => {
    it("agrees with its own source, and not with one that is a line further down", async () => {
      const library = dirname(await run([python.path, "-c", "import os; print(os.__file__, end='')"]));
      const files = [
        join(import.meta.dirname, "awkward.py"),
        ...["contextlib.py", "dataclasses.py", "asyncio/tasks.py"].map((name) => join(library, name)),
      ];
      for (const [index, outline] of (await outlinesOf(python, files)).entries()) {
        const text = readFileSync(files[index] as string, "utf8");
        expect([compareCompiled(text, outline), compareCompiled(`\n${text}`, outline)]).toEqual(["same", "different"]);
      }
    });
  });
}

const BUILT = `import functools

class Cart:
    @property
    @functools.cache
    def total(self):
        prices = self.prices
        return sum(prices)

    @total.setter
    def total(self, value):
        self.fixed = value

def share(total, parts):
    count = len(parts)
    each = total / count
    return each
`;

const python = anyPython();
describeUnless(python.lack, "an edited copy of compiled code", () => {
  async function built(): Promise<Outline> {
    return (await outlinesOf(python, [join(folderWith({ "cart.py": BUILT }), "cart.py")]))[0] as Outline;
  }
  /** The compiled line of each statement. */
  async function linesIn(text: string, ...statements: string[]) {
    const pairs = await pairWithCompiled(text, await built());
    return statements.map((each) => pairs.get(text.split("\n").findIndex((line) => line.includes(each)) + 1));
  }

  it("has each function followed to where it has moved, also among those of one name", async () => {
    const text = BUILT.replace("class", "LIMIT = 1\n\nclass").replace("def share", "\n\n\ndef share");
    expect(await linesIn(text, "sum(prices)", "self.fixed", "def share", "total / count")).toEqual([8, 12, 14, 16]);
  });

  it("has no line paired from an edit in a function to its end", async () => {
    const text = BUILT.replace("    each =", "    if not count:\n        return 0\n    each =");
    expect(await linesIn(text, "len(parts)", "if not count", "return 0", "total / count", "return each")).toEqual([
      15,
      ...Array(4).fill(undefined),
    ]);
  });

  it("has no line paired in a function that is new", async () => {
    const text = BUILT.replace("def share", "def other(parts):\n    return parts\n\ndef share");
    expect(await linesIn(text, "return parts", "len(parts)")).toEqual([undefined, 15]);
  });

  it("is told from another project's file of the same name", async () => {
    expect(isVersionOfCompiled(BUILT.replace("sum(", "max("), await built())).toBe(true);
    expect(isVersionOfCompiled("class Cart:\n    def total(self):\n        return 0\n", await built())).toBe(false);
  });
});
