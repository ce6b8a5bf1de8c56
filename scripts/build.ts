import { execSync } from "node:child_process";
import { rm, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { findDebugpy } from "../src/agent/debugpy/find.js";
import { findPySpy, MACHINES } from "../src/outside/py-spy/find.js";
import { PACKAGE_ROOT, PACKAGED_COPY, writeCopy } from "../src/package-files.js";
import { bundle } from "./bundle.js";
import { licencesOf } from "./licences.js";

const dist = join(PACKAGE_ROOT, "dist");

// Found first, since an earlier build's copy will do.
const vendored = await Promise.all(
  [findDebugpy(), ...MACHINES.map((machine) => findPySpy(machine))].map((finding) =>
    finding.catch((error: Error) => console.warn(`${error.message} It will be fetched when it is first needed.`)),
  ),
);

await rm(dist, { recursive: true, force: true });
await writeFile(join(dist, "THIRD-PARTY-LICENCES.txt"), licencesOf(await bundle(dist)));
for (const found of vendored) if (found) await writeCopy(found.copy, PACKAGED_COPY);
execSync("tsc --project scripts/declarations.json", { cwd: PACKAGE_ROOT, stdio: "inherit" });
