import { execSync } from "node:child_process";
import { rm, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { writeCopy } from "../src/agent/debugpy/copies.js";
import { findDebugpy, PACKAGED_COPY } from "../src/agent/debugpy/find.js";
import { PACKAGE_ROOT } from "../src/package-files.js";
import { bundle } from "./bundle.js";
import { licencesOf } from "./licences.js";

const dist = join(PACKAGE_ROOT, "dist");

// Found first, since an earlier build's copy will do.
const debugpy = await findDebugpy().catch((error: Error) => {
  console.warn(`debugpy is not packaged, and will be fetched at the first attach: ${error.message}`);
});

await rm(dist, { recursive: true, force: true });
await writeFile(join(dist, "THIRD-PARTY-LICENCES.txt"), licencesOf(await bundle(dist)));
if (debugpy) await writeCopy(debugpy.copy, PACKAGED_COPY);
execSync("tsc --project scripts/declarations.json", { cwd: PACKAGE_ROOT, stdio: "inherit" });
