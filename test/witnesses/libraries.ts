import { afterAll, beforeAll, expect, vi } from "vitest";
import type { Libraries } from "../support/libraries.js";
import { describeUnless } from "../support/requirements.js";
import { witnessMatrix } from "./matrix.js";
import { PROBES, type Probe } from "./probes.js";

/** The witnesses that need a set of libraries, each with what its renderer must have shown. */
const SHOWN: Record<string, string[]> = {
  sqlalchemy_objects: [
    "orders.id.eq(<bound later>)",
    "abs(orders.total).gt(5)",
    "Update(orders, values=",
    "CursorResult(columns=['id']",
    "asc(orders.total)",
    "Engine(url=URL(",
    "Order.total",
  ],
  django_forms: [
    "ErrorList('Give a name.', code=required)",
    "ErrorList(ValidationError(",
    "Choice(data={'shop': '1'})",
  ],
};
const RENDERING = ["a snapshot of an exception", "a recording of a call", "a logpoint", "steps"];

const SHOWS_THEM: Probe = {
  name: "a snapshot that shows its objects",
  needsNoTracing: true,
  async run({ mcp, program, witness }) {
    const { file, line } = program.place();
    const { snapshots } = await mcp.call("snapshot", { container: program.target, at: [`${file}:${line}`], hits: 3 });
    for (const text of SHOWN[witness.name] ?? []) expect(JSON.stringify(snapshots)).toContain(text);
  },
};

/** It evaluates nothing, since a result is shown by its own `repr`, and SQLAlchemy's stores what it works out. */
const EXPANDS_THEM: Probe = {
  name: "a stop at which its objects are expanded",
  async run({ mcp, program }) {
    await mcp.call("attach", { container: program.target });
    try {
      await mcp.call("set_breakpoint", program.place());
      const { stop } = await mcp.call("wait_for_stop");
      expect(stop.locals.length).toBeGreaterThan(1);
      for (const local of stop.locals) {
        const { variables } = await mcp.call("variables", { ref: local.ref });
        for (const { ref } of variables) if (ref) await mcp.call("variables", { ref });
      }
    } finally {
      await mcp.call("session_stop");
    }
  },
};

/** The witness catches its exception, so only the 500 that is built meanwhile makes the recording qualify. */
const RECORDS_A_FAILURE: Probe = {
  name: "a recording of its failure",
  async run({ mcp, program }) {
    const { recording } = await mcp.call("record", { container: program.target, raises: true });
    expect(recording.queries).toMatchObject([{ file: "/templates/shop.html", line: 1 }]);
  },
};

/** Runs those witnesses under the probes that render values. */
export function libraryWitnesses(libraries: Libraries, version: string): void {
  describeUnless(libraries.lack, `with the ${libraries.name} libraries`, () => {
    beforeAll(async () => {
      await libraries.install();
      vi.stubEnv("PYTHONPATH", libraries.env.PYTHONPATH);
    });
    afterAll(() => vi.unstubAllEnvs());

    witnessMatrix(
      { version, path: libraries.python, lack: undefined },
      [SHOWS_THEM, EXPANDS_THEM, ...PROBES.filter(({ name }) => RENDERING.includes(name))],
      Object.keys(SHOWN).map((name) => ({ name })),
    );
    witnessMatrix(
      { version, path: libraries.python, lack: undefined },
      [RECORDS_A_FAILURE],
      [{ name: "django_failures" }],
    );
  });
}
