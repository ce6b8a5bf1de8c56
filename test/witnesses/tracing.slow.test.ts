import { everyPython } from "../support/pythons.js";
import { witnessMatrix } from "./matrix.js";
import { PROBES } from "./probes.js";

// The matrix is in two files, so that its halves run side by side.
for (const python of everyPython().slice(0, 3)) witnessMatrix(python, PROBES);
