import * as z from "zod";
import { messageOf } from "../errors.js";
import { StartLine } from "../listener/start-line.js";
import { parseLocation } from "../session/location.js";
import { Breakpoint, Worker } from "../session/shapes.js";
import { setBreakpoint } from "./breakpoints.js";
import { mappedPort } from "./fields/process.js";
import { addressFields, DEFAULT_PORT, launchConfigurationOf, launchField } from "./fields/session.js";
import { injectionFields, Mapping, Port, targetFields } from "./fields/target.js";
import { type Call, operation } from "./pipeline/operation.js";
import { findOpen, openSession } from "./steps/opening.js";

const Input = z.strictObject({
  ...targetFields,
  ...injectionFields,
  port: Port.default(DEFAULT_PORT),
  host: z.string().optional(),
  wait_for_client: z.boolean().optional(),
  log_to: z.string().optional(),
  configure_subprocess: z.boolean().optional(),
  breakpoints: z.array(z.string()).optional().describe("FILE:LINE or a function"),
  apply_plan: z.boolean().optional().describe("Break at the plan's first target"),
  max_pause_s: z.number().positive().max(86_400).optional().describe("Overrides the computed pause limit"),
});
type Input = z.infer<typeof Input>;

const Output = z.object({
  container: z.string(),
  ...addressFields,
  pid: z.int().nullable(),
  already_listening: z.boolean(),
  attached: z.boolean(),
  mapped_port: z.string().nullable(),
  command: z.string().nullable(),
  stdout: z.string().nullable(),
  stderr: z.string().nullable(),
  next_steps: z.array(z.string()),
  workers: z.array(Worker),
  path_mappings: z.array(Mapping),
  breakpoints: z.array(Breakpoint),
  ...launchField,
});

const about = {
  name: "attach",
  description: "Injects the debugger into every worker of a running target, and starts a session. Pauses nothing.",
  effect: "debug",
  output: Output,
} as const;

export const attach = operation({ ...about, input: Input, run: (input, call) => run(input, "shared", call) });

/** The command's form of it, which opens a port only when asked to. */
export const attachFromTerminal = operation({
  ...about,
  input: Input.extend({ listen: z.union([Port, z.literal(0)]).optional() }),
  run: ({ listen, ...input }, call) =>
    listen === undefined ? run(input, "prompt", call) : run({ ...input, port: listen }, "editors", call),
});

/** `drivers` is who will set breakpoints: the prompt, editors, or the caller and editors both. */
async function run(
  input: Input,
  drivers: "prompt" | "editors" | "shared",
  call: Call,
): Promise<z.infer<typeof Output>> {
  if (input.wait_for_client) call.note("wait_for_client has no effect: a live service is never held.");
  const locations = (input.breakpoints ?? []).map(parseLocation);
  if (input.apply_plan || locations.length > 0) await call.authorize(setBreakpoint, {});
  const plan = input.apply_plan ? await (await import("./steps/planned.js")).planFor(input, call) : undefined;
  const existing = findOpen(input, call);
  if (existing) call.note("A session on this target is open already, and keeps its settings.");
  const startLine = new StartLine();
  const named = existing ?? (await openSession(input, { startLine, listen: drivers !== "prompt" }, call));
  const { session, host, port } = named;
  call.carry(session.notes);

  try {
    if (plan?.place) {
      await session.breakpoints
        .add(plan.place)
        .catch((error) => call.note(`The plan's breakpoint was not set: ${messageOf(error)}`));
    } else if (plan) {
      call.note("The plan has no line to stop at.");
    }
    for (const location of locations) await session.breakpoints.add(location);
  } catch (error) {
    if (!existing) await call.sessions.close(named);
    throw error;
  }
  const breakpoints = session.breakpoints.list();
  // Otherwise the first editor does it, once its breakpoints are set.
  if (drivers !== "editors" || breakpoints.length > 0) await startLine.release();

  return {
    container: input.container,
    host,
    port,
    pid: session.workers[0]?.pid ?? null,
    already_listening: existing !== undefined || session.members.some(({ way }) => way === "listener"),
    attached: true,
    mapped_port: mappedPort(session.members[0]?.inspection?.instance, input.port),
    command: null,
    stdout: null,
    stderr: null,
    next_steps: [
      ...(breakpoints.length > 0 ? [] : ["Set a breakpoint with debugpy_set_breakpoint."]),
      `Send ${plan?.endpoint ?? "a request"} to the service, then call debugpy_wait_for_stop.`,
      "Detach with debugpy_session_stop.",
    ],
    workers: session.workers,
    path_mappings: session.mappings,
    breakpoints,
    launch_configuration: launchConfigurationOf(named),
  };
}
