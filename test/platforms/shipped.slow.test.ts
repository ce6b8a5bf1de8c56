import { python } from "../support/pythons.js";
import { describeShipped, FORMS } from "./shipped.js";

for (const form of Object.values(FORMS)) describeShipped(form, python("3.12"));
for (const version of ["3.9", "3.15"]) {
  for (const form of [FORMS.elsewhere, FORMS.zipapp]) describeShipped(form, python(version));
}
