import { everyPython, WEB_MODULES } from "../support/pythons.js";
import { witnessMatrix } from "./matrix.js";
import { PROBES } from "./probes.js";

// The matrix is in two files, so that its halves run side by side.
for (const python of everyPython(WEB_MODULES).slice(3)) witnessMatrix(python, PROBES);
