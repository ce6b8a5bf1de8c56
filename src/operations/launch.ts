import * as z from "zod";
import { Session, type SessionOptions } from "../debugger/session.js";
import { PodbreakError } from "../errors.js";
import { mention } from "../hints.js";
import { findLocation, type Location, parseLocation } from "../inspect/source/location.js";
import { BREAK_OPTION } from "../toolkit/fields/place.js";
import { RunResult, resultOf, runFields, startRun } from "../toolkit/fields/run.js";
import { DEFAULT_PORT } from "../toolkit/fields/session.js";
import { checkoutOf, pythonBinOf, scopeFields } from "../toolkit/fields/target.js";
import { register } from "../toolkit/open-session.js";
import { type Call, operation } from "../toolkit/operation.js";
import { instanceOf, prepare } from "../toolkit/prepare-program.js";
import { string, tagged } from "../toolkit/tags.js";
import { LaunchedProgram } from "../workers/launch/launched-program.js";
import { chooseProgram, interpreterArguments, type Program, titleOf } from "../workers/launch/program.js";
import { requireCopyable } from "../workers/launch/site.js";

const Argument = string("code").refine((text) => !text.includes("\0"), "Expected no NUL character");
const Name = Argument.min(1);

const Input = z.strictObject({
  script: Name.optional(),
  module: Name.optional(),
  code: Name.optional().describe("As python -c"),
  pytest: Name.optional().describe("A node id"),
  args: z.array(Argument).default([]),
  cwd: Name.optional(),
  env: tagged("code", z.record(z.string(), Argument)).optional().describe("Text by name"),
  stdin: string("code").optional().describe("Its text"),
  container: string("target").optional().describe("Run in this target"),
  ...scopeFields,
  pod_container: string("scope").optional(),
  source: string("local_path").optional().describe("The checkout"),
  copy: z.boolean().optional().describe("In a throwaway copy; by default its own command"),
  python_bin: Name.optional(),
  ...runFields,
  stop_on_entry: z.boolean().default(false),
  break_on_exceptions: z.boolean().default(true),
  just_my_code: z.boolean().default(true).describe("False allows library frames"),
  configure_subprocess: z.boolean().default(true).describe("Debug its children"),
  max_pause_s: z.number().positive().optional().describe("Resume a stop after this"),
  dry_run: z.boolean().optional(),
});
type Input = z.infer<typeof Input>;

export const launch = operation({
  name: "launch",
  description:
    "Runs a program under the debugger, here or in a container, until it stops or exits. " +
    "Stops at a crash or a failing test. It is killed when the session ends.",
  effect: "execute",
  input: Input,
  output: RunResult,
  command: {
    usage: "run [script] [args...]",
    summary: "Start a program under the debugger, and stop where it crashes",
    examples: [
      "run report.py -b report.py:12 -- --month 2024-05",
      "run --pytest tests/test_cart.py::test_total",
      "run --in compose/api -m shop.migrate",
      "run --in deploy/api -n shop --copy",
    ],
    options: {
      module: ["-m, --module <name>", "run a module, as python -m does"],
      code: ["--code <text>", "run this text, as python -c does"],
      pytest: ["--pytest <node>", "run tests, and stop where one fails"],
      container: ["--in <target>", "run it in a container or pod"],
      copy: ["--copy", "run it in a throwaway copy of the target; with no program, the target's own command"],
      breakpoints: BREAK_OPTION,
      cwd: ["--cwd <dir>", "the program's working directory"],
      env: ["-e, --env <name=value>", "a variable for the program; repeatable"],
      stdin: ["--stdin <file>", "a file with the program's standard input (default: none)"],
      stop_on_entry: ["--stop-on-entry", "stop at the first line"],
      break_on_exceptions: ["--no-break-on-exceptions", "do not stop at a crash or a failing test"],
      just_my_code: ["--no-just-my-code", "step into libraries too"],
      configure_subprocess: ["--no-children", "do not debug the Python processes that it starts"],
      max_pause_s: ["--max-pause <duration>", "resume a thread after this long (default: 10m)"],
      dry_run: ["--dry-run", "check everything and show the command, but start nothing"],
    },
  },
  run,
});

async function run(input: Input, call: Call): Promise<RunResult> {
  const { container, copy = false, args, cwd, env, stdin } = input;
  if (copy && container === undefined) {
    throw new PodbreakError("INVALID_ARGUMENT", "There is nothing to copy.", {
      hint: `Name a target with ${mention.argument("container")}.`,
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
  if (container === undefined) call.admit("local");
  call.conceal(env ?? {});
  if (input.dry_run) return dryRun(input, program, locations, call);

  await closeFinished(call);
  call.sessions.requireRoom();
  const target = [titleOf(program), container && `${copy ? "a copy of " : ""}${container}`]
    .filter(Boolean)
    .join(" in ");
  if (container !== undefined) call.progress(`Starting ${target}`);
  const source = new LaunchedProgram((signal) => prepare(input, program, call, signal), {
    stopOnEntry: input.stop_on_entry,
    stopAtFailure: input.break_on_exceptions,
    children: input.configure_subprocess,
  });
  const options: SessionOptions = {
    target,
    checkout: checkoutOf(input, call),
    maxPause: input.max_pause_s,
    debugpy: call.settings.debugpy,
    masked: call.isMasked,
    justMyCode: input.just_my_code,
  };
  const session = await Session.attach(source, options, call.signal);
  // Registered first, so that the program ends with podbreak even while it is starting.
  const entry = await register(session, crypto.randomUUID(), DEFAULT_PORT, call);
  call.carry(session.notes);
  const triggers = [...locations, ...(input.break_on_exceptions ? [{ exception: "uncaught" }] : [])];
  const started = await startRun(source, entry, triggers, call).catch(async (error) => {
    await call.sessions.close(entry);
    throw error;
  });
  return resultOf(started, entry, input.wait_s, call);
}

/**
 * Ends the sessions of exited programs. Otherwise each run of a test would leave one, and later calls would need a
 * port.
 */
async function closeFinished(call: Call): Promise<void> {
  for (const entry of call.sessions.all.filter(
    (each) => each.session.exitCode !== undefined && !each.endpoint?.hasEditors,
  )) {
    await call.sessions.close(entry);
    call.note(`The session of ${entry.session.options.target}, which had exited, was ended.`);
  }
}

/**
 * Starts nothing. With `copy` it makes no copy either, and so can report only what the runtime knows of the original.
 */
async function dryRun(input: Input, program: Program, locations: Location[], call: Call): Promise<RunResult> {
  const idle = { host: null, port: null, stopped: false, stop: null, exit_code: null, launch_configuration: null };
  const result = { ...idle, breakpoints: [], output: [] };
  call.note("This was a dry run: nothing was started.");
  const original = input.copy ? await instanceOf(input, call, call.signal) : undefined;
  if (original) {
    requireCopyable(original);
    call.conceal(original.config.env);
    call.note(`A copy of ${original.name} would be made. Paths and breakpoints are checked only in there.`);
    const { command, workingDir = "/" } = original.config;
    const own =
      program.kind === "command" ? command : [program.pythonBin ?? "python", ...interpreterArguments(program)];
    return { ...result, command: [...own, ...program.args], cwd: program.cwd ?? workingDir };
  }
  const { site, invocation } = await prepare(input, program, call, call.signal);
  try {
    const { command, cwd, sources } = invocation;
    for (const location of locations) {
      const { file, line } = await findLocation(location, sources, async () => null);
      await sources.toRemote(file, line);
      call.note(`A breakpoint would be set at ${file}:${line}.`);
    }
    return { ...result, command, cwd };
  } finally {
    await site.relay.close();
  }
}
