import { python } from "../support/pythons.js";
import { describeOn } from "./versions.js";

for (const version of ["3.9", "3.14"]) describeOn(python(version));
