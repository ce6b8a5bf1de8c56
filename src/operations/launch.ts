import * as z from "zod";
import { PodbreakError } from "../errors.js";
import { resolveInvocation } from "../launch/invocation.js";
import { Launched } from "../launch/launched.js";
import { chooseProgram, type Program, titleOf, wordsOf } from "../launch/program.js";
import type { Prepared } from "../launch/run.js";
import { inCopyOf, inInstance, onThisMachine, requireCopyable } from "../launch/site.js";
import { uncheckedLimitNotes } from "../link/room.js";
import type { Instance } from "../runtime/runtime.js";
import { finderFor } from "../runtime/runtimes.js";
import { type Location, parseLocation, resolveLocation } from "../session/location.js";
import { Session, type SessionOptions } from "../session/session.js";
import { RunResult, resultOf, runFields } from "./fields/run.js";
import { DEFAULT_PORT, register } from "./fields/session.js";
import { checkoutOf, pythonBinOf, scopeFields, scopeOf } from "./fields/target.js";
import { type Call, operation } from "./pipeline/operation.js";

const Argument = z.string().refine((text) => !text.includes("\0"), "Expected no NUL character");
const Name = Argument.min(1);

const Input = z.strictObject({
  script: Name.optional(),
  module: Name.optional(),
  code: Name.optional(),
  pytest: Name.optional().describe("A node id"),
  args: z.array(Argument).default([]),
  cwd: Name.optional(),
  env: z.record(z.string(), Argument).optional(),
  stdin: z.string().optional(),
  container: z.string().optional(),
  ...scopeFields,
  pod_container: z.string().optional(),
  source: z.string().optional(),
  copy: z.boolean().optional().describe("In a throwaway copy; by default its own command"),
  python_bin: Name.optional(),
  ...runFields,
  stop_on_entry: z.boolean().default(false),
  break_on_exceptions: z.boolean().default(true),
  just_my_code: z.boolean().default(true),
  configure_subprocess: z.boolean().default(true),
  dry_run: z.boolean().optional(),
});
type Input = z.infer<typeof Input>;

const about = {
  name: "launch",
  description:
    "Runs a program under the debugger, here or in a container, until it stops or exits. " +
    "Stops at a crash or a failing test. It is killed when the session ends.",
  effect: "execute",
  output: RunResult,
} as const;

export const launch = operation({ ...about, input: Input, run: (input, call) => run(input, true, call) });

/** The command's form of it, which opens no port. */
export const launchFromTerminal = operation({
  ...about,
  input: Input.extend({ max_pause_s: z.number().positive().optional() }),
  run: (input, call) => run(input, false, call),
});

async function run(input: Input & { max_pause_s?: number }, listen: boolean, call: Call): Promise<RunResult> {
  const { container, copy = false, args, cwd, env, stdin } = input;
  if (copy && container === undefined) {
    throw new PodbreakError("INVALID_ARGUMENT", "There is nothing to copy.", {
      hint: "Name a target with --in (container).",
    });
  }
  const program: Program = {
    ...chooseProgram(input, copy),
    args,
    cwd,
    env,
    stdin,
    pythonBin: pythonBinOf(input, call),
  };
  const locations = input.breakpoints.map(parseLocation);
  if (container === undefined) await call.admit("local");
  call.conceal(env ?? {});
  if (input.dry_run) return rehearse(input, program, locations, call);

  await closeFinished(call);
  call.sessions.requireRoom();
  const target = [titleOf(program), container && `${copy ? "a copy of " : ""}${container}`]
    .filter(Boolean)
    .join(" in ");
  if (container !== undefined) call.progress(`Starting ${target}`);
  const conduct = {
    stopOnEntry: input.stop_on_entry,
    stopAtFailure: input.break_on_exceptions,
    children: input.configure_subprocess,
  };
  let crew: Launched | undefined;
  const options: SessionOptions = {
    target,
    checkout: checkoutOf(input, call),
    maxPause: input.max_pause_s,
    debugpy: call.settings.debugpy,
    masked: call.settings.redact !== false,
    justMyCode: input.just_my_code,
    async recruit(duty, _, session) {
      crew = new Launched((signal) => prepare(input, program, call, signal), conduct, duty, session);
      return crew;
    },
  };
  const session = await Session.attach(options, call.signal);
  if (!crew) throw new Error("The session recruited no crew.");
  // Registered first, so that the program ends with podbreak even while it is starting.
  const named = await register(session, crypto.randomUUID(), DEFAULT_PORT, call, { listen });
  call.carry(session.notes);
  const triggers = [...locations, ...(input.break_on_exceptions ? [{ exception: "uncaught" }] : [])];
  const started = await crew.start(triggers, call.signal).catch(async (error) => {
    await call.sessions.close(named);
    throw error;
  });
  return resultOf(started, named, input.wait_s, call);
}

/** Otherwise each run of a test would leave a session behind, and every later call would need a port. */
async function closeFinished(call: Call): Promise<void> {
  for (const named of call.sessions.all.filter(
    (each) => each.session.exitCode !== undefined && !each.endpoint?.hasEditors,
  )) {
    await call.sessions.close(named);
    call.note(`The session of ${named.session.options.target}, which had exited, was ended.`);
  }
}

/** It also serves restarts, long after `call` has ended, so it takes a signal of its own. */
async function prepare(input: Input, program: Program, call: Call, signal: AbortSignal): Promise<Prepared> {
  const checkout = checkoutOf(input, call);
  const instance = await instanceOf(input, call, signal);
  call.conceal(instance?.config.env ?? z.record(z.string(), z.string()).parse({ ...process.env }));
  const site = await (instance
    ? (input.copy ? inCopyOf : inInstance)(instance, program, checkout, signal)
    : onThisMachine(program, checkout, signal));
  try {
    call.conceal(site.own?.env ?? {});
    if (instance) for (const note of await uncheckedLimitNotes(site.relay, site.name, [], signal)) call.note(note);
    return { program, site, invocation: await resolveInvocation(program, site, signal) };
  } catch (error) {
    await site.relay.close();
    throw error;
  }
}

/** Of several replicas, a running one; for a copy, one that is failing. */
async function instanceOf(input: Input, call: Call, signal: AbortSignal): Promise<Instance | undefined> {
  if (input.container === undefined) return undefined;
  const instances = await (await finderFor(input.container, scopeOf(input, call))).find(signal);
  const instance = instances.find(({ state }) => (state === "running") !== Boolean(input.copy)) ?? instances[0];
  for (const note of instance?.notes ?? []) call.note(note);
  return instance;
}

/** Makes no copy, so of a copy it can tell only what the runtime knows. */
async function rehearse(input: Input, program: Program, locations: Location[], call: Call): Promise<RunResult> {
  const idle = { host: null, port: null, stopped: false, stop: null, exit_code: null, launch_configuration: null };
  const result = { ...idle, breakpoints: [], output: [] };
  call.note("This was a dry run: nothing was started.");
  const original = input.copy ? await instanceOf(input, call, call.signal) : undefined;
  if (original) {
    requireCopyable(original);
    call.conceal(original.config.env);
    call.note(`A copy of ${original.name} would be made. Paths and breakpoints are checked only in there.`);
    const { command, workingDir = "/" } = original.config;
    const own = program.kind === "command" ? command : [program.pythonBin ?? "python", ...wordsOf(program)];
    return { ...result, command: [...own, ...program.args], cwd: program.cwd ?? workingDir };
  }
  const { site, invocation } = await prepare(input, program, call, call.signal);
  try {
    const { command, cwd, sources } = invocation;
    for (const location of locations) {
      const { file, line } = await resolveLocation(location, sources);
      await sources.toRemote(file, line);
      call.note(`A breakpoint would be set at ${file}:${line}.`);
    }
    return { ...result, command, cwd };
  } finally {
    await site.relay.close();
  }
}
