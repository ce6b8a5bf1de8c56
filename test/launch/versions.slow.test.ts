import { python } from "../support/pythons.js";
import { describeOn } from "./versions.js";

for (const version of ["3.10", "3.11", "3.12", "3.13"]) describeOn(python(version));
