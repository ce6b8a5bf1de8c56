import { expect, it } from "vitest";
import { decodeSource } from "../../src/inspect/source/content.js";

it("decodes source by its declared encoding", () => {
  expect(decodeSource(Buffer.from("# -*- coding: latin-1 -*-\nx = 'é'", "latin1"))).toContain("é");
});
