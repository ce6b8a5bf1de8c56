/** Writes docs/reference from the definitions. Run with `npm run docs`; a test fails when the pages are out of date. */
import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { PACKAGE_ROOT } from "../src/package-files.js";
import { referencePages } from "./reference-pages.js";

const folder = join(PACKAGE_ROOT, "docs/reference");
mkdirSync(folder, { recursive: true });
for (const [name, text] of Object.entries(referencePages())) writeFileSync(join(folder, name), text);
