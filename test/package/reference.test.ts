import { existsSync, readdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { describe, expect, it } from "vitest";
import { referencePages } from "../../scripts/reference-pages.js";
import { REPOSITORY } from "../support/lab.js";

describe("the manual", () => {
  it.each(Object.entries(referencePages()))("has %s as `npm run docs` writes it", (name, text) => {
    expect(readFileSync(join(REPOSITORY, "docs/reference", name), "utf8")).toBe(text);
  });

  it("links only to files that exist", () => {
    const docs = readdirSync(join(REPOSITORY, "docs"), { recursive: true, encoding: "utf8" }).filter((name) =>
      name.endsWith(".md"),
    );
    const links = ["README.md", ...docs.map((name) => `docs/${name}`)].flatMap((page) =>
      [...readFileSync(join(REPOSITORY, page), "utf8").matchAll(/\]\((?!https?:)([^)#]+)[^)]*\)/g)].map(
        ([, path = ""]) => join(dirname(page), path),
      ),
    );
    expect(links).toContain("docs/reference/tools.md");
    expect(links.filter((path) => !existsSync(join(REPOSITORY, path)))).toEqual([]);
  });
});
