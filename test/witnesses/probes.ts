import { expect } from "vitest";
import type { Answer, Mcp } from "../support/mcp.js";
import type { Program } from "./program.js";
import type { Witness } from "./witnesses.js";

export interface Trial {
  mcp: Mcp;
  program: Program;
  witness: Witness;
}

/** Each also checks that it really ran, since a probe that does nothing would pass every witness. */
export interface Probe {
  name: string;
  /** Whether it works without the trace function before Python 3.12. */
  needsNoTracing?: boolean;
  run(trial: Trial): Promise<void>;
}

const TURNS = 15;
const FALSE = "len([1, 2]) > 2";

const at = ({ program }: Trial) => [`${program.file}:${program.place().line}`];
const snapshot = (trial: Trial, input: object) =>
  trial.mcp.call("snapshot", { container: trial.program.target, ...input });

function inSession(name: string, use: (trial: Trial) => Promise<unknown>): Probe {
  return {
    name,
    async run(trial) {
      await trial.mcp.call("attach", { container: trial.program.target });
      try {
        await use(trial);
      } finally {
        await trial.mcp.call("session_stop");
      }
    },
  };
}

/** One that never stops. `observed` is what podbreak must have seen of it. */
function passing(name: string, options: object, observed: RegExp): Probe {
  return inSession(name, async ({ mcp, program }) => {
    await mcp.call("set_breakpoint", { ...("exception" in options ? {} : program.place()), ...options });
    await program.turns(TURNS);
    expect((await mcp.call("wait_for_stop", { timeout_s: 0.05 })).notes.join(" ")).toMatch(observed);
  });
}

/** Calls a tool on a stop, which the witness may have ended itself. */
async function onStop({ mcp, witness }: Trial, tool: string, input: object = {}): Promise<Answer> {
  const result = await mcp.attempt(tool, input);
  if (!(witness.endsStops && result.error?.code === "NOT_STOPPED")) expect(result).toMatchObject({ ok: true });
  return result;
}

async function stopOnce(trial: Trial, breakpoint: object): Promise<void> {
  await trial.mcp.call("set_breakpoint", breakpoint);
  expect((await trial.mcp.call("wait_for_stop")).stop).toBeTruthy();
  await trial.mcp.call("remove_breakpoint", { all: true });
}

async function runOn(trial: Trial): Promise<void> {
  await onStop(trial, "continue");
  await trial.program.turns(3);
}

async function findsNothing(trial: Trial, input: object, observed: RegExp): Promise<void> {
  const failure = await snapshot(trial, { ...input, timeout_s: 0.5 }).catch((error) => error);
  if (!observed.test(failure.message)) throw failure;
}

export const PROBES: Probe[] = [
  { name: "nothing", needsNoTracing: true, run: ({ program }) => program.turns(TURNS) },
  {
    name: "stacks",
    needsNoTracing: true,
    async run({ mcp, program }) {
      for (let round = 0; round < 3; round++)
        expect(JSON.stringify(await mcp.call("stacks", { container: program.target }))).toContain("witness.py");
    },
  },
  {
    name: "a snapshot of a line",
    needsNoTracing: true,
    run: async (trial) => expect((await snapshot(trial, { at: at(trial), hits: 5 })).snapshots).toHaveLength(5),
  },
  {
    name: "a snapshot with a false condition",
    needsNoTracing: true,
    run: (trial) => findsNothing(trial, { at: at(trial), condition: FALSE }, /condition was false/),
  },
  {
    name: "a snapshot of an exception",
    run: async (trial) => expect((await snapshot(trial, { exception: "Stumble", hits: 5 })).snapshots).toHaveLength(5),
  },
  {
    name: "a snapshot of an exception that never comes",
    run: (trial) => findsNothing(trial, { exception: "ZeroDivisionError" }, /No ZeroDivisionError/),
  },
  inSession("a session with no breakpoint", ({ program }) => program.turns(TURNS)),
  passing("a false condition", { condition: FALSE }, /condition was false/),
  passing("a condition that raises", { condition: "1 / 0" }, /condition raised|switched off/),
  passing("an unmet hit count", { hit_condition: "1000000000" }, /has had \d+ hits/),
  passing("a breakpoint on uncaught exceptions", { exception: "uncaught" }, /No uncaught exception/),
  passing("a breakpoint on exceptions that leave", { exception: "user_uncaught", condition: FALSE }, /user_uncaught/),
  inSession("a logpoint", async ({ mcp, program }) => {
    await mcp.call("set_breakpoint", { ...program.place(), log_message: "{6 * 7} {locals()}" });
    await program.turns(TURNS);
    await expect.poll(async () => JSON.stringify(await mcp.call("output"))).toContain('"42 {');
  }),
  inSession("a stop", async (trial) => {
    await stopOnce(trial, trial.program.place());
    await onStop(trial, "evaluate", { expression: "locals()" });
    await onStop(trial, "variables", { scope: "globals" });
    await runOn(trial);
  }),
  inSession("a stop on an exception", async (trial) => {
    await stopOnce(trial, { exception: "Stumble" });
    await runOn(trial);
  }),
  inSession("steps", async (trial) => {
    await stopOnce(trial, trial.program.place());
    for (const kind of ["over", "in", "over", "out", "over", "out", "in"]) {
      const { stop } = await onStop(trial, `step_${kind}`);
      if (!stop || stop.function === "run") break; // that call never returns
    }
  }),
  inSession("a pause", async (trial) => {
    expect((await trial.mcp.call("pause")).stop ?? trial.witness.endsStops).toBeTruthy();
    await runOn(trial);
  }),
  inSession("two snapshots beside a logpoint", async (trial) => {
    await trial.mcp.call("set_breakpoint", { ...trial.program.place(), log_message: "passed" });
    const both = await Promise.all([{ at: at(trial) }, { exception: "Stumble" }].map((each) => snapshot(trial, each)));
    expect(both.map(({ snapshots }) => snapshots.length)).toEqual([1, 1]);
  }),
];
