import * as z from "zod";
import { uncheckedLimitNotes } from "../link/headroom.js";
import type { Instance } from "../runtime/instance.js";
import { resolveInvocation } from "../workers/launch/invocation.js";
import type { Program } from "../workers/launch/program.js";
import type { PreparedProgram } from "../workers/launch/run.js";
import { inCopyOf, inInstance, onThisMachine } from "../workers/launch/site.js";
import { checkoutOf, scopeOf, type TargetInput } from "./fields/target.js";
import type { Call } from "./operation.js";

/** Where a program is to run: in the target, in a copy of it, or with no target on this machine. */
type SiteInput = Partial<TargetInput> & { copy?: boolean };

/** Opens the site and checks the program. It also serves restarts, long after `call` has ended, so it takes a signal of its own. */
export async function prepare(
  input: SiteInput,
  program: Program,
  call: Call,
  signal: AbortSignal,
): Promise<PreparedProgram> {
  const checkout = checkoutOf(input, call);
  const instance = await instanceOf(input, call, signal);
  call.conceal(instance?.config.env ?? z.record(z.string(), z.string()).parse({ ...process.env }));
  const site = await (instance
    ? (input.copy ? inCopyOf : inInstance)(instance, program, checkout, signal)
    : onThisMachine(program, checkout, signal));
  try {
    call.conceal(site.own?.env ?? {});
    if (site.note) call.note(site.note);
    if (instance) for (const note of await uncheckedLimitNotes(site.relay, site.name, [], signal)) call.note(note);
    return { program, site, invocation: await resolveInvocation(program, site, signal) };
  } catch (error) {
    await site.relay.close();
    throw error;
  }
}

/** The replica to use. A running one is preferred, but for a copy one that is not running is. */
export async function instanceOf(input: SiteInput, call: Call, signal: AbortSignal): Promise<Instance | undefined> {
  if (input.container === undefined) return undefined;
  const instances = await call.target(input.container, scopeOf(input, call)).find(signal);
  const instance = instances.find(({ state }) => (state === "running") !== Boolean(input.copy)) ?? instances[0];
  for (const note of instance?.notes ?? []) call.note(note);
  return instance;
}
