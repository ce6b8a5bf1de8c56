import { doctor } from "../../operations/doctor.js";
import { view } from "../command.js";
import { colours } from "../terminal.js";
import { table } from "../text/layout.js";

const PAINTS = { ok: colours.green, warning: colours.yellow, failed: colours.red, skipped: colours.dim };

export const command = view(doctor, ({ checks }) =>
  table(checks.map(({ name, status, detail }) => [name, PAINTS[status](status), detail])),
);
