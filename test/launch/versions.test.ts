import { python } from "../support/pythons.js";
import { describeOn } from "./versions.js";

for (const version of ["3.9", "3.15"]) describeOn(python(version));
