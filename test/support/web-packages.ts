import { join } from "node:path";
import { virtualEnvironment } from "../../scripts/virtual-environment.js";
import { REPOSITORY } from "./lab.js";
import { everyPython, GIVEN_PYTHONS, OWN_STATE, python, WEB_MODULES } from "./pythons.js";

/**
 * Before a run, gives each Python on this machine a virtual environment with the web packages, unless the lab has that
 * version ready. Where it fails, the suites that need them are skipped by name.
 */
export default function installWebPackages(): void {
  for (const { version, path, lack } of everyPython()) {
    if (lack || python(version, WEB_MODULES).path.startsWith(GIVEN_PYTHONS)) continue;
    try {
      virtualEnvironment({
        python: path,
        requirements: join(REPOSITORY, "test/support/requirements.txt"),
        folder: join(OWN_STATE, "python", version),
        onInstall: () => console.error(`Installing ${WEB_MODULES.join(", ")} for Python ${version}, in .cache...`),
      });
    } catch {
      console.error(
        `They could not be installed for Python ${version}. That needs its venv module, and a package index.`,
      );
    }
  }
}
