import { rmSync } from "node:fs";
import { join } from "node:path";
import { bundle } from "../../scripts/bundle.js";
import { REPOSITORY } from "./lab.js";

/** Builds the executable once for a whole run of tests or benchmarks, apart from `dist/`. Returns the clean-up. */
export default async function build(): Promise<() => void> {
  const folder = join(REPOSITORY, ".cache", `build-${process.pid}`);
  await bundle(folder);
  process.env.PODBREAK_TEST_EXECUTABLE = join(folder, "podbreak.js");
  return () => rmSync(folder, { recursive: true, force: true });
}
