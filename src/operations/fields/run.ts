import * as z from "zod";
import type { Run } from "../../launch/run.js";
import { OutputEntry } from "../../session/output.js";
import { Breakpoint } from "../../session/shapes.js";
import type { Call } from "../pipeline/operation.js";
import type { Named } from "../pipeline/sessions.js";
import { outcomeFields, outcomeOf } from "./outcome.js";
import { launchConfigurationOf, launchField } from "./session.js";

const LAST_LINES = 30;

/** The arguments that `launch` and `restart` share. */
export const runFields = {
  breakpoints: z.array(z.string()).default([]),
  wait_s: z.number().nonnegative().default(30),
};

/** What they both return. A dry run has no address. */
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

/** Waits for the run's first stop, or its exit. */
export async function resultOf(run: Run, named: Named, seconds: number, call: Call): Promise<RunResult> {
  const { session, host, port } = named;
  const stop = await session.waitForStop(call.patience(seconds), call.signal);
  if (stop) await run.catchUpOnOutput();
  const { exitCode } = session;
  if (!stop && exitCode === undefined && seconds > 0) call.note("The program is running. Call debugpy_wait_for_stop.");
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
      .since(run.outputFrom)
      .slice(-LAST_LINES)
      .map(({ stream, text }) => ({ stream, text })),
    launch_configuration: launchConfigurationOf(named),
  };
}
