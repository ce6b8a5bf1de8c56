import { readFileSync, writeFileSync } from "node:fs";
import { basename, join } from "node:path";
import { expect } from "vitest";
import { copyOfFolder } from "../support/folders.js";
import type { Answer, Mcp } from "../support/mcp.js";
import { lineOf } from "../support/service.js";
import { PROGRAMS, type Program } from "./program.js";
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
/** Before Python 3.11, py-spy stops the threads, and may then fail to match them to their native frames. */
const NO_THREAD_IDS = "failed to get os threadid";
const FALSE = "len([1, 2]) > 2";

const atLine = ({ program }: Trial) => [`${program.file}:${program.place().line}`];
const targetOf = ({ program, witness }: Trial) => ({
  container: program.target,
  ...(witness.leavesChildren && { configure_subprocess: false }),
});
const snapshot = (trial: Trial, input: object) => trial.mcp.call("snapshot", { ...targetOf(trial), ...input });
const record = (trial: Trial, input: object) => trial.mcp.call("record", { ...targetOf(trial), ...input });

function inSession(name: string, use: (trial: Trial) => Promise<unknown>, input: object = {}): Probe {
  return {
    name,
    async run(trial) {
      await trial.mcp.call("attach", { ...targetOf(trial), ...input });
      try {
        await use(trial);
      } finally {
        await trial.mcp.call("session_stop");
      }
    },
  };
}

/** A breakpoint that never stops. `observed` is what podbreak must have seen of it. */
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

async function findsNothing(trial: Trial, input: object, observed: RegExp, probe = snapshot): Promise<void> {
  const failure = await probe(trial, { ...input, timeout_s: 0.5 }).catch((error) => error);
  if (!observed.test(failure.message)) throw failure;
}

/** Moves the witness's lines, unless it checks them, and changes a function of each turn so that it needs a new helper. */
async function patchAndRevert({ mcp, program, witness }: Trial): Promise<void> {
  const source = copyOfFolder(PROGRAMS);
  const rewrite = (name: string, change: (text: string) => string) =>
    writeFileSync(join(source, name), change(readFileSync(join(PROGRAMS, name), "utf8")));
  if (!witness.traces) rewrite(basename(program.file), (text) => `\n${text}`);
  const input = { container: program.target, source };
  for (const helper of ["differs", "is_other"]) {
    const added = `def ${helper}(one, other):\n    return one != other\n\n\ndef expect(`;
    rewrite("witness.py", (text) =>
      text.replace("actual != expected", `${helper}(actual, expected)`).replace("def expect(", added),
    );
    expect(await mcp.call("patch", input)).toMatchObject({
      refused: [],
      patched: [{ function: "expect" }, { function: helper }],
    });
    await program.turns(TURNS);
  }
  await mcp.call("patch", { ...input, revert: true });
}

export const PROBES: Probe[] = [
  { name: "nothing", needsNoTracing: true, run: ({ program }) => program.turns(TURNS) },
  {
    name: "stacks",
    needsNoTracing: true,
    async run({ mcp, program }) {
      for (const more of [{}, { locals: true }, { native: true }]) {
        const result = await mcp.call("stacks", { container: program.target, all: true, ...more });
        expect(JSON.stringify(result)).toContain("witness.py");
        expect(result.notes.filter((note: string) => !note.includes(NO_THREAD_IDS))).toEqual([]);
      }
    },
  },
  ...[false, true].map((native) => ({
    name: native ? "a profile with native frames" : "a profile",
    needsNoTracing: true,
    async run({ mcp, program }: Trial) {
      const input = { container: program.target, duration_s: 1, idle: true, native };
      const { workers, error } = await mcp.attempt("profile", input);
      if (native && error) expect(error.message).toMatch(new RegExp(`${NO_THREAD_IDS}|hardly any sample`));
      else expect(workers, error?.message).toContainEqual(expect.objectContaining({ pid: program.pid }));
    },
  })),
  {
    name: "walks of the heap",
    needsNoTracing: true,
    async run({ mcp, program }) {
      const { workers } = await mcp.call("heap", { container: program.target, pid: program.pid, duration_s: 1 });
      expect(workers[0].rss_bytes).toBeGreaterThan(0);
    },
  },
  {
    name: "a snapshot of a line",
    needsNoTracing: true,
    run: async (trial) => expect((await snapshot(trial, { at: atLine(trial), hits: 5 })).snapshots).toHaveLength(5),
  },
  {
    name: "a snapshot with a false condition",
    needsNoTracing: true,
    run: (trial) => findsNothing(trial, { at: atLine(trial), condition: FALSE }, /condition was false/),
  },
  {
    name: "a snapshot of an exception",
    run: async (trial) => expect((await snapshot(trial, { exception: "Stumble", hits: 5 })).snapshots).toHaveLength(5),
  },
  {
    name: "a snapshot of an exception that never comes",
    run: (trial) => findsNothing(trial, { exception: "ZeroDivisionError" }, /No ZeroDivisionError/),
  },
  {
    name: "a snapshot with expressions",
    needsNoTracing: true,
    async run(trial) {
      const expressions = ["len(locals()) >= 0", "print('aside')", "1 / 0", "exit()"];
      const { snapshots } = await snapshot(trial, { at: atLine(trial), hits: 3, expressions });
      expect(snapshots[2].evaluations).toMatchObject([
        { result: "True" },
        { output: "aside\n" },
        { error: expect.stringContaining("ZeroDivisionError") },
        { error: expect.stringContaining("SystemExit") },
      ]);
    },
  },
  {
    name: "a snapshot of a library's exception",
    run: async (trial) => expect((await snapshot(trial, { exception: "Grumble", hits: 3 })).snapshots).toHaveLength(3),
  },
  {
    name: "a snapshot of a library's function",
    needsNoTracing: true,
    run: async (trial) => expect((await snapshot(trial, { at: ["vendor.grumble"] })).snapshots).toHaveLength(1),
  },
  {
    name: "a snapshot of the failure in the log",
    needsNoTracing: true,
    async run(trial) {
      trial.program.logFailure();
      const { snapshots, notes } = await snapshot(trial, {});
      expect(snapshots).toMatchObject([trial.program.place()]);
      expect(notes.join(" ")).not.toContain("not seen to raise");
    },
  },
  {
    name: "a snapshot of a line in chosen requests",
    needsNoTracing: true,
    async run(trial) {
      const place = `witness.py:${lineOf(join(PROGRAMS, "witness.py"), '("500 Turned", [])')}`;
      const at = [...atLine(trial), place];
      const { snapshots } = await snapshot(trial, { at, only: ["GET /*"], status: "5xx", hits: 5 });
      expect(snapshots[4].request).toMatchObject({ method: "GET", status: 500 });
    },
  },
  {
    name: "a snapshot of failing requests",
    needsNoTracing: true,
    run: async (trial) => expect((await snapshot(trial, { status: "5xx", hits: 5 })).snapshots).toHaveLength(5),
  },
  {
    name: "a snapshot of a status that never comes",
    needsNoTracing: true,
    run: (trial) => findsNothing(trial, { status: "418" }, /matching requests? came/),
  },
  {
    name: "a snapshot of slow requests",
    needsNoTracing: true,
    run: async (trial) => expect((await snapshot(trial, { slower_than_s: 1e-6, hits: 5 })).snapshots).toHaveLength(5),
  },
  {
    name: "a recording of a request",
    async run(trial) {
      for (let round = 0; round < 2; round++) expect((await record(trial, {})).recording.steps).toBeGreaterThan(0);
    },
  },
  {
    name: "a recording of a call",
    async run(trial) {
      const { recording } = await record(trial, { at: atLine(trial)[0] });
      const [first] = recording.exceptions;
      if (first?.type === "Stumble" || !trial.witness.endsStops)
        expect(first).toMatchObject({ type: "Stumble", handled: true });
    },
  },
  {
    name: "recordings that are not kept",
    run: (trial) => findsNothing(trial, { status: "418" }, /Recordings that were begun/, record),
  },
  {
    name: "a recorder that waits for another request",
    run: (trial) => findsNothing(trial, { only: ["/*", "X-Debug: nobody"] }, /No matching request was seen/, record),
  },
  { name: "patches", needsNoTracing: true, run: patchAndRevert },
  {
    name: "exec",
    needsNoTracing: true,
    async run({ mcp, program, witness }) {
      const exec = async (code: string, timeout_s?: number) =>
        (await mcp.call("exec", { container: program.target, pid: program.pid, code, timeout_s })).results[0];
      expect(await exec("print('aside'); len(sys.argv) > 0")).toMatchObject({ result: "True", output: "aside\n" });
      expect((await exec("exit()")).error).toContain("SystemExit");
      expect((await exec("while True: time.sleep(0.001)", 0.1)).error).toContain("interrupted");
      if (!witness.hasStandingLoop) return;
      expect((await exec("await asyncio.sleep(0, 7)")).result).toBe("7");
      expect((await exec("await asyncio.sleep(0); exit()")).error).toContain("SystemExit");
      expect((await exec("await asyncio.sleep(60)", 0.1)).error).toContain("interrupted");
    },
  },
  inSession("a recording and a snapshot beside a logpoint", async (trial) => {
    await trial.mcp.call("set_breakpoint", { ...trial.program.place(), log_message: "passed" });
    const [{ recording }, { snapshots }] = await Promise.all([
      record(trial, {}),
      snapshot(trial, { at: atLine(trial) }),
    ]);
    expect([recording.steps > 0, snapshots.length]).toEqual([true, 1]);
  }),
  inSession(
    "a breakpoint for other requests",
    async ({ mcp, program }) => {
      await mcp.call("set_breakpoint", program.place());
      await program.turns(TURNS);
      expect((await mcp.call("wait_for_stop", { timeout_s: 0.05 })).notes.join(" ")).toContain(
        "not in a matching request",
      );
    },
    { only: ["X-Debug: me"] },
  ),
  inSession("a session with no breakpoint", ({ program }) => program.turns(TURNS)),
  passing("a false condition", { condition: FALSE }, /condition was false/),
  passing("a condition that raises", { condition: "1 / 0" }, /condition raised|switched off/),
  passing("an unmet hit count", { hit_condition: "1000000000" }, /has had \d+ hits?,/),
  passing("a breakpoint on uncaught exceptions", { exception: "uncaught" }, /No uncaught exception/),
  passing("a breakpoint on exceptions that leave", { exception: "user_uncaught", condition: FALSE }, /user_uncaught/),
  inSession("a logpoint", async ({ mcp, program }) => {
    await mcp.call("set_breakpoint", { ...program.place(), log_message: "{6 * 7} {locals()}" });
    await program.turns(TURNS);
    await expect.poll(async () => JSON.stringify(await mcp.call("output")), { timeout: 30_000 }).toContain('"42 {');
  }),
  inSession("a stop", async (trial) => {
    await stopOnce(trial, trial.program.place());
    await onStop(trial, "evaluate", { expression: "locals()" });
    await trial.mcp.attempt("evaluate", { expression: "quit()" });
    await onStop(trial, "variables", { scope: "globals" });
    await runOn(trial);
  }),
  inSession("a stop on an exception", async (trial) => {
    await stopOnce(trial, { exception: "Stumble" });
    await runOn(trial);
  }),
  inSession("a stop on a library's exception", async (trial) => {
    await stopOnce(trial, { exception: "Grumble" });
    await onStop(trial, "evaluate", { expression: "__exception__.args" });
    await runOn(trial);
  }),
  inSession("a block that prints, and completion", async (trial) => {
    await stopOnce(trial, trial.program.place());
    const block = "for _ in range(3):\n    print('aside')\n    __import__('time').sleep(0.005)";
    const { output, error } = await onStop(trial, "evaluate", { expression: block });
    if (!error) expect(output).toBe("aside\n".repeat(3));
    const { names = ["args"] } = await onStop(trial, "complete", { text: "Stumble.ar" });
    expect(names).toEqual(["args"]);
    await runOn(trial);
  }),
  inSession("`await`", async (trial) => {
    await stopOnce(trial, trial.program.place());
    const awaited = (expression: string, timeout_s = 10) => trial.mcp.attempt("evaluate", { expression, timeout_s });
    if (trial.witness.awaits) {
      expect((await awaited("await asyncio.sleep(0.01, 42)")).result).toBe("42");
      expect((await awaited("await asyncio.Event().wait()", 0.1)).error.code).toBe("TIMEOUT");
    } else {
      const { code, message } = (await awaited("await nothing")).error;
      if (!(trial.witness.endsStops && code === "NOT_STOPPED")) expect(message).toContain("belongs to no event loop");
    }
    await runOn(trial);
  }),
  inSession("steps through a library", async (trial) => {
    const { file, line } = trial.program.place();
    await stopOnce(trial, { file, line: line - 1 });
    const { stop } = await onStop(trial, "step_in", { just_my_code: false });
    if (!trial.witness.endsStops) expect(stop.function).toBe("grumble");
    await onStop(trial, "step_out", { just_my_code: false });
    await runOn(trial);
  }),
  inSession("steps", async (trial) => {
    await stopOnce(trial, trial.program.place());
    for (const kind of ["over", "in", "over", "out", "over", "out", "in"]) {
      const { stop } = await onStop(trial, `step_${kind}`);
      if (!stop || stop.function === "run") break; // that call never returns
    }
  }),
  inSession("a step out", async (trial) => {
    await stopOnce(trial, trial.program.place());
    const { stop } = await onStop(trial, "step_out");
    if (trial.witness.name === "unwinding") expect(stop.unwound).toMatch(/^fail raised /);
  }),
  inSession("a pause", async (trial) => {
    expect((await trial.mcp.call("pause")).stop ?? trial.witness.endsStops).toBeTruthy();
    await runOn(trial);
  }),
  inSession("two snapshots beside a logpoint", async (trial) => {
    await trial.mcp.call("set_breakpoint", { ...trial.program.place(), log_message: "passed" });
    const both = await Promise.all(
      [{ at: atLine(trial) }, { exception: "Stumble" }].map((each) => snapshot(trial, each)),
    );
    expect(both.map(({ snapshots }) => snapshots.length)).toEqual([1, 1]);
  }),
];
