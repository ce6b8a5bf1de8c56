import { join } from "node:path";
import { expect, it } from "vitest";
import { run } from "../support/command.js";
import { REPOSITORY } from "../support/lab.js";
import { python } from "../support/pythons.js";
import { describeUnless } from "../support/requirements.js";

for (const { version, path, lack } of ["3.11", "3.12", "3.14"].map((each) => python(each))) {
  describeUnless(lack, `a recorder on Python ${version} that is tidying up after a request`, () => {
    it("records the next one whole, whenever that begins", async () => {
      const program = join(import.meta.dirname, "resting.py");
      const steps: number[] = JSON.parse(await run([path, "-I", "-B", program, join(REPOSITORY, "src/python")]));
      expect(steps.length).toBeGreaterThan(4);
      expect(new Set(steps)).toEqual(new Set([6])); // two calls, each of two lines and a return
    });
  });
}
