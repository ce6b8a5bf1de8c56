import { isDeepStrictEqual } from "node:util";
import * as z from "zod";
import { WaitForClient } from "../agent/listener/wait-for-client.js";
import { Breakpoint, Worker } from "../debugger/shapes.js";
import { messageOf, PodbreakError } from "../errors.js";
import { mention } from "../hints.js";
import { parseLocation } from "../inspect/source/location.js";
import { BREAK_OPTION } from "../toolkit/fields/place.js";
import { mappedPort } from "../toolkit/fields/process.js";
import { CHILDREN_OPTION, childrenField, filterOf, ONLY_OPTION, onlyField } from "../toolkit/fields/requests.js";
import { addressFields, DEFAULT_PORT, launchConfigurationOf, launchField } from "../toolkit/fields/session.js";
import { injectionFields, inspectionsFor, Mapping, PID_OPTION, Port, targetFields } from "../toolkit/fields/target.js";
import { findOpen, openSession } from "../toolkit/open-session.js";
import { type Call, operation } from "../toolkit/operation.js";
import { string } from "../toolkit/tags.js";
import { setBreakpoint } from "./set-breakpoint.js";

const Input = z.strictObject({
  ...targetFields,
  ...injectionFields,
  port: Port.default(DEFAULT_PORT).describe("For editors"),
  host: string("text").optional().describe("Unused"),
  wait_for_client: z.boolean().optional().describe("Unused"),
  log_to: string("text").optional().describe("Any text keeps the debugger's log"),
  ...childrenField,
  breakpoints: z.array(string("place")).optional().describe("FILE:LINE or a function"),
  ...onlyField,
  apply_plan: z.boolean().optional().describe("Break at the plan's first target"),
  just_my_code: z.boolean().default(true).describe("False allows library frames"),
  max_pause_s: z.number().positive().max(86_400).optional().describe("Resume a stop after this"),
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

export const attach = operation({
  name: "attach",
  description: "Injects the debugger into every worker of a running target, and starts a session. Pauses nothing.",
  effect: "debug",
  input: Input,
  output: Output,
  command: {
    usage: "attach [target]",
    summary: "Debug every worker, at a prompt or in an editor",
    examples: [
      "attach compose/api --plan",
      "attach deploy/api -n shop -b shop/pricing.py:17",
      "attach compose/api --listen --write-launch",
    ],
    options: {
      breakpoints: BREAK_OPTION,
      apply_plan: ["--plan", "break at the plan's first target"],
      only: ONLY_OPTION,
      configure_subprocess: CHILDREN_OPTION,
      just_my_code: ["--no-just-my-code", "step into libraries too, and show their frames"],
      pid: PID_OPTION,
      max_pause_s: ["--max-pause <duration>", "resume a thread after this long, whatever probes allow (default: 10m)"],
    },
  },
  run,
});

async function run(given: Input, call: Call): Promise<z.infer<typeof Output>> {
  const input = call.editors ? { ...given, port: call.editors.port } : given;
  if (input.wait_for_client) call.note("wait_for_client has no effect: a live service is never held.");
  const locations = (input.breakpoints ?? []).map(parseLocation);
  if (input.apply_plan || locations.length > 0) await call.authorize(setBreakpoint, {});
  await using inspections = inspectionsFor(input, call);
  const plan = input.apply_plan
    ? await (await import("./breakpoint-plan.js")).planFor(input, call, inspections)
    : undefined;
  const existing = findOpen(input, call);
  if (existing && input.only?.length && !isDeepStrictEqual(existing.session.options.requests, filterOf(input))) {
    throw new PodbreakError(
      "ALREADY_ATTACHED",
      "A session on this target is open already, and stops in other requests.",
      {
        hint: `End it first, with ${mention.operation("session_stop")}.`,
      },
    );
  }
  if (existing) call.note("A session on this target is open already, and keeps its settings.");
  const waitForClient = new WaitForClient();
  const entry = existing ?? (await openSession(input, waitForClient, call, inspections));
  const { session, host, port } = entry;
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
    if (!existing) await call.sessions.close(entry);
    throw error;
  }
  const breakpoints = session.breakpoints.list();
  // If editors set the breakpoints, the first one releases a waiting program once it has set its own.
  if (!call.editors || breakpoints.length > 0) await waitForClient.release();

  return {
    container: input.container,
    host,
    port,
    pid: session.workers[0]?.pid ?? null,
    already_listening: existing !== undefined || session.debuggees.some(({ backend }) => !backend.isInjected),
    attached: true,
    mapped_port: mappedPort(session.debuggees[0]?.inspection?.instance, input.port),
    command: null,
    stdout: null,
    stderr: null,
    next_steps: [
      ...(breakpoints.length > 0 ? [] : [`Set a breakpoint with ${mention.operation("set_breakpoint")}.`]),
      `Send ${plan?.endpoint ?? "a request"} to the service. Then call ${mention.operation("wait_for_stop")}.`,
      `Detach with ${mention.operation("session_stop")}.`,
    ],
    workers: session.workers,
    path_mappings: session.mappings,
    breakpoints,
    launch_configuration: launchConfigurationOf(entry),
  };
}
