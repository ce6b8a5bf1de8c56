import { beforeAll, expect, it } from "vitest";
import type { Answer } from "../support/mcp.js";
import { everyPython } from "../support/pythons.js";
import { describeUnless } from "../support/requirements.js";
import { seenWith, unlikeStr } from "./cases.js";

for (const python of everyPython()) {
  describeUnless(python.lack, `the standard library's objects on Python ${python.version}`, () => {
    let seen: Answer;
    beforeAll(async () => {
      seen = await seenWith("standard", { python: python.path });
    });

    it("shows what they hold, and an object's public fields first", () => {
      expect(seen.shown).toEqual({
        moment: "Moment(2026, 1, 2, 3, 4, tzinfo=datetime.timezone.utc)",
        money: "Money('-1.50')",
        match: "Match('42-a', span=(0, 4), groups=('42', 'a'))",
        keys: "dict_keys(['a'])",
        items: "dict_items([('token', [redacted])])",
        proxy: "{'a': 1}",
        generator: expect.stringMatching(/^<generator rows at \S+with_standard.py:\d+>$/),
        partial: "partial(<function rows>, 1, password=[redacted])",
        account: "Account(name='ann', lines=[{'sku': Moment(2026, 1, 2, 0, 0)}], _cache={})",
        error: "FileNotFoundError(2, 'No such file', filename='/a.csv')",
        ...(python.version === "3.15" && {
          frozen: "frozendict({'a': 1, 'password': [redacted]})",
          sentinel: "sentinel('MISSING')",
        }),
        deep: "{'a': {'b': {'c': {'d': [{'e': 1}]}}}}",
      });
    });

    it("gives an exception's true message, unless that would run more than a formatting __str__", () => {
      expect(seen.messages.file.ours).toContain("/no/such.csv");
      expect(seen.messages.formatted.ours).toBe("Order 7 lacks ['tea']");
      expect(unlikeStr(seen)).toEqual(["with_effect", "holds_object", "formats_object"]);
      expect(seen.messages.with_effect.ours).toBe("why");
      expect(seen.ran).toEqual(["__str__"]);
    });

    it("completes names and attributes through items, and never through a property or a call", () => {
      expect(seen.completions).toEqual({
        acc: ["account"],
        "account.": ["balance", "lines", "name"],
        "account._": ["_cache"],
        "f(account.lines[0]['sku'].ye": ["year"],
        "account.balance.": [],
        "account.lines[3].": [],
        "f().": [],
      });
    });
  });
}
