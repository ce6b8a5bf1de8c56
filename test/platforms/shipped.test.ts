import { anyPython } from "../support/pythons.js";
import { describeShipped, FORMS } from "./shipped.js";

describeShipped(FORMS.compiledZipapp, anyPython());
