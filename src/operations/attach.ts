import { z } from "zod";
import { messageOf } from "../errors.js";
import { Fleet } from "../session/fleet.js";
import { Session, type SessionOptions } from "../session/session.js";
import { Breakpoint, Worker } from "../session/shapes.js";
import { planFor } from "./fields/planned.js";
import { mappedPort } from "./fields/process.js";
import { addressFields, DEFAULT_PORT } from "./fields/session.js";
import { fleetOptionsOf, injectionFields, keyOf, Mapping, Port, targetFields } from "./fields/target.js";
import { type Call, operation } from "./pipeline/operation.js";
import type { Named } from "./pipeline/sessions.js";

const Input = z.strictObject({
  ...targetFields,
  ...injectionFields,
  port: Port.default(DEFAULT_PORT),
  host: z.string().optional(),
  wait_for_client: z.boolean().optional(),
  log_to: z.string().optional(),
  configure_subprocess: z.boolean().optional(),
  apply_plan: z.boolean().optional().describe("Set a breakpoint on the plan's first target"),
  max_pause_s: z.number().positive().max(86_400).optional().describe("Overrides the computed pause limit"),
});
type Input = z.infer<typeof Input>;

export const attach = operation({
  name: "attach",
  description: "Injects the debugger into every worker of a running target, and starts a session. Pauses nothing.",
  effect: "debug",
  input: Input,
  output: z.object({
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
  }),

  async run(input, call) {
    if (input.wait_for_client) call.note("wait_for_client has no effect: a live service is never held.");
    if (input.log_to || input.configure_subprocess) call.note("log_to and configure_subprocess have no effect.");
    const plan = input.apply_plan ? await planFor(input, call) : undefined;
    const existing = call.sessions.all.find(
      ({ key, session }) => key === keyOf(input, call) && session.options.pid === input.pid,
    );
    if (existing) call.note("A session on this target is open already, and keeps its settings.");
    const { session, host, port } = existing ?? (await open(input, call));
    call.carry(session.notes);

    if (plan?.place) {
      await session.breakpoints
        .add(plan.place, undefined)
        .catch((error) => call.note(`The plan's breakpoint was not set: ${messageOf(error)}`));
    } else if (plan) {
      call.note("The plan has no line to stop at.");
    }
    const breakpoints = session.breakpoints.list();
    return {
      container: input.container,
      host,
      port,
      pid: session.workers[0]?.pid ?? null,
      already_listening: existing !== undefined,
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
    };
  },
});

async function open(input: Input, call: Call): Promise<Named> {
  call.sessions.requireRoom();
  call.progress(`Attaching to ${input.container}`);
  const fleet = await fleetOptionsOf(input, call);
  const options: SessionOptions = {
    target: input.container,
    checkout: fleet.checkout,
    pid: input.pid,
    maxPause: input.max_pause_s,
    debugpy: call.settings.debugpy,
    recruit: (duty, signal) => Fleet.following(fleet, duty, signal),
  };
  return call.sessions.add(await Session.attach(options, call.signal), keyOf(input, call), input.port);
}
