import * as z from "zod";
import type { Trigger } from "../../debugger/breakpoint.js";
import { OutputEntry } from "../../debugger/output.js";
import { Breakpoint } from "../../debugger/shapes.js";
import { mention } from "../../hints.js";
import type { LaunchedProgram, LaunchHooks } from "../../workers/launch/launched-program.js";
import type { Run } from "../../workers/launch/run.js";
import type { Call } from "../operation.js";
import type { SessionEntry } from "../sessions.js";
import { string } from "../tags.js";
import { outcomeFields, outcomeOf } from "./outcome.js";
import { launchConfigurationOf, launchField } from "./session.js";

const LAST_LINES = 30;

/** The arguments that `launch` and `restart` share. */
export const runFields = {
  breakpoints: z.array(string("place")).default([]).describe("FILE:LINE or a function"),
  wait_s: z.number().nonnegative().default(30).describe("For a stop or the exit"),
};

/** What `launch` and `restart` return. A dry run has no address. */
export const RunResult = z.object({
  host: z.string().nullable(),
  port: z.int().nullable(),
  ...outcomeFields,
  exit_code: z.int().nullable(),
  command: z.array(z.string()),
  cwd: z.string(),
  breakpoints: z.array(Breakpoint),
  /** The last lines that this run has written. */
  output: z.array(OutputEntry.pick({ stream: true, text: true })),
  ...launchField,
});
export type RunResult = z.infer<typeof RunResult>;

/** A run, with the session's output cursor at its start. */
interface StartedRun {
  run: Run;
  outputFrom: number;
}

/** Starts the program, with these further breakpoints set before its first line. */
export async function startRun(
  program: LaunchedProgram,
  entry: SessionEntry,
  triggers: readonly Trigger[],
  call: Call,
): Promise<StartedRun> {
  const { breakpoints, output } = entry.session;
  let outputFrom = 0;
  const hooks: LaunchHooks = {
    beforeStart() {
      breakpoints.resetHits();
      outputFrom = output.last;
    },
    async beforeRelease() {
      for (const trigger of triggers) await breakpoints.add(trigger);
    },
  };
  const run = await program.launch(hooks, call.signal);
  return { run, outputFrom };
}

/** Waits for the run's first stop, or its exit. */
export async function resultOf(
  { run, outputFrom }: StartedRun,
  entry: SessionEntry,
  seconds: number,
  call: Call,
): Promise<RunResult> {
  const { session, host, port } = entry;
  const stop = await session.waitForStop(call.patience(seconds), call.signal);
  if (stop) await run.catchUpOnOutput();
  const { exitCode } = session;
  if (!stop && exitCode === undefined && seconds > 0)
    call.note(`The program is running. Use ${mention.operation("wait_for_stop")}.`);
  const { command, cwd } = run.prepared.invocation;
  return {
    host,
    port,
    ...outcomeOf(session, stop),
    exit_code: exitCode ?? null,
    command,
    cwd,
    breakpoints: session.breakpoints.list(),
    output: session.output
      .since(outputFrom)
      .slice(-LAST_LINES)
      .map(({ stream, text }) => ({ stream, text })),
    launch_configuration: launchConfigurationOf(entry),
  };
}
