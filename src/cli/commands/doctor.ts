import { doctor } from "../../operations/doctor.js";
import type { Runner } from "../flags.js";
import { colours } from "../terminal.js";
import { table } from "../text/layout.js";

const PAINTS = { ok: colours.green, warning: colours.yellow, failed: colours.red, skipped: colours.dim };

export const run: Runner = async (shell) => {
  await shell.show(await shell.call(doctor, {}), ({ checks }) =>
    table(checks.map(({ name, status, detail }) => [name, PAINTS[status](status), detail])),
  );
};
