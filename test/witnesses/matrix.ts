import { afterAll, beforeAll, expect, it } from "vitest";
import { Mcp } from "../support/mcp.js";
import type { Python } from "../support/pythons.js";
import { describeUnless } from "../support/requirements.js";
import type { Probe } from "./probes.js";
import { PROGRAMS, Program } from "./program.js";
import { WITNESSES } from "./witnesses.js";

/** Runs each witness under each probe, in a process of its own, so that the agent's loading is witnessed too. */
export function witnessMatrix(python: Python, probes: readonly Probe[], witnesses = WITNESSES): void {
  const hasOneTraceFunction = ["3.9", "3.10", "3.11"].includes(python.version);

  describeUnless(python.lack, `on Python ${python.version}`, () => {
    let mcp: Mcp;
    beforeAll(async () => {
      mcp = await Mcp.start(["--source", PROGRAMS]);
    });
    afterAll(() => mcp?.close());

    for (const witness of witnesses) {
      const { name, args = [] } = witness;
      it.each(probes)(`${[name, ...args].join(" on ")} is unharmed by $name`, async (probe) => {
        await using program = await Program.start(python.path, name, ...args);
        const run = probe.run({ mcp, program, witness });
        if (witness.traces && hasOneTraceFunction && !probe.needsNoTracing) {
          await expect(run).rejects.toThrow("holds the trace function");
        } else {
          await run;
        }
        await program.turns(5);
        expect(program.complaints, program.complaints).toBe("");
      });
    }
  });
}
