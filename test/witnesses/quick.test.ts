import { python, WEB_MODULES } from "../support/pythons.js";
import { witnessMatrix } from "./matrix.js";
import { PROBES } from "./probes.js";

const QUICK = ["a snapshot of a line", "a snapshot of an exception", "a false condition", "steps"];

// The last version that traces, and the first that has `sys.monitoring`.
for (const version of ["3.11", "3.12"]) {
  witnessMatrix(
    python(version, WEB_MODULES),
    PROBES.filter(({ name }) => QUICK.includes(name)),
  );
}
