import { describe, expect, it } from "vitest";
import { readSurface } from "./surface.js";
import { missingFacts, releasedFacts } from "./surface-facts.js";

describe("the public surface", () => {
  it("still has everything that was released", async () => {
    const released = releasedFacts();
    expect(released).toContainEqual({ subject: "mcp", claim: "tool debugpy_attach" });
    expect(missingFacts(released, await readSurface())).toEqual([]);
  });

  const missing = (released: string, today: string) =>
    missingFacts([{ subject: "tool", claim: released }], [{ subject: "tool", claim: today }]);

  it.each([
    ["call requires only: [file, line]", "call requires only: [file]"],
    ["call requires only: [file]", "call requires only: []"],
    ["result ref?: integer", "result ref: integer"],
  ])("may go from `%s` to `%s`", (released, today) => {
    expect(missing(released, today)).toEqual([]);
  });

  it.each([
    ["call requires only: [file]", "call requires only: [file, line]"],
    ["call requires only: []", "argument mappings[] requires only: []"],
    ["result ref: integer", "result ref?: integer"],
    ["result ref: integer", "result ref: integer | null"],
  ])("may not go from `%s` to `%s`", (released, today) => {
    expect(missing(released, today)).toEqual([`tool: ${released}`]);
  });
});
