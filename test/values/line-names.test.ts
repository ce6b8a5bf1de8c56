import { join } from "node:path";
import { expect, it } from "vitest";
import { run } from "../support/command.js";
import { everyPython } from "../support/pythons.js";
import { describeUnless } from "../support/requirements.js";

for (const { version, path, lack } of everyPython()) {
  describeUnless(lack, `the names of a line on Python ${version}`, () => {
    it("are those of its whole statement, and of no other", async () => {
      expect(JSON.parse(await run([path, "-B", join(import.meta.dirname, "line_names.py")]))).toEqual({
        with: ["LOCK"],
        awaiting: ["TAX", "order", "price"],
        loop: ["LIMIT", "rows"],
        continued: ["FALLBACK", "order", "rows", "send", "settings.URL"],
        comprehension: ["RATE", "rows"],
      });
    });
  });
}
