/** Writes the Python side's protocol types. Run with `npm run protocol`; a test fails when they are out of date. */
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { PACKAGE_ROOT } from "../src/package-files.js";
import { pythonTypes } from "./python-types.js";

for (const [path, text] of Object.entries(pythonTypes())) writeFileSync(join(PACKAGE_ROOT, path), text);
