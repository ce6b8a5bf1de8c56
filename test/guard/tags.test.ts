import { describe, expect, it } from "vitest";
import * as z from "zod";
import { ALL_OPERATIONS } from "../../src/operations/catalogue.js";
import { policyRequestOf } from "../../src/toolkit/call-effect.js";
import { operation } from "../../src/toolkit/operation.js";
import { string, tagsIn, textsTagged } from "../../src/toolkit/tags.js";

const untagged = ({ shape }: z.ZodObject) =>
  Object.keys(shape).filter((name) => tagsIn(shape[name]).includes(undefined));

describe("the tags of arguments", () => {
  it.each(ALL_OPERATIONS)("cover every string that $name takes", ({ input }) => {
    expect(untagged(input)).toEqual([]);
  });

  it.each([
    ["alone", z.string()],
    ["with a default", z.string().default("")],
    ["in a list", z.array(z.string()).optional()],
    ["in an object", z.object({ tagged: string("text"), bare: z.string() })],
    ["in a record", z.record(z.string(), z.int())],
    ["in a union", z.union([z.int(), z.string()])],
    ["of unknown type", z.unknown()],
  ])("are missed on a string %s", (_, value) => {
    expect(untagged(z.object({ value, count: z.int(), name: string("text").min(1).optional() }))).toEqual(["value"]);
  });

  it("decide a call's effect, whatever the arguments are called", () => {
    const shape = { expression: string("text"), colour: string("code"), forgotten: z.string() };
    const input = z.object(shape).partial();
    const look = operation({
      name: "look",
      description: "",
      effect: "read",
      input,
      output: z.object({}),
      run: async () => ({}),
    });
    const effects = Object.keys(shape).map((name) => policyRequestOf(look, { [name]: "x" }).effect);
    expect(effects).toEqual(["read", "execute", "execute"]);
    const whenFalse = Object.keys(shape).map((name) => policyRequestOf(look, { [name]: false }).effect);
    expect(whenFalse).toEqual(["read", "read", "read"]);
  });

  it("find the values that a rule applies to, at any depth", () => {
    const input = z.object({ pairs: z.array(z.object({ here: string("local_path"), there: string("place") })) });
    const pairs = [
      { here: "/a", there: "/b" },
      { here: "/c", there: "/d" },
    ];
    expect(textsTagged("local_path", input, { pairs })).toEqual(["/a", "/c"]);
  });
});
