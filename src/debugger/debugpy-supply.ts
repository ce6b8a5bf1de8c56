import type { Relay } from "../link/relay.js";
import { unlessAborted, withDeadline } from "../waiting.js";
import { type Debuggee, OWNER } from "../workers/debuggee.js";

/** After this long a worker stops waiting for its sibling, which native code may be holding up. */
const SIBLING_WAIT_S = 3;

/** What the first worker of each family compiled. It lasts as long as the container's relay. */
const compiled = new WeakMap<Relay, Map<string, Promise<string | null>>>();

/** Gives the debuggee debugpy's code. Compiling is the slowest part of attaching, so siblings share the work. */
export async function supplyDebugpy(
  debuggee: Debuggee,
  sources: Record<string, string>,
  signal: AbortSignal,
): Promise<void> {
  const { backend, hello, inspection } = debuggee;
  if (hello.has_debugpy) return;
  const compile = (share: boolean) => backend.call("compile_debugpy", { owner: OWNER, sources, share }, signal);
  const family = familyOf(debuggee);
  if (!inspection || !family) return void (await compile(false));

  const families = compiled.get(inspection.relay) ?? new Map<string, Promise<string | null>>();
  compiled.set(inspection.relay, families);
  const key = `${family} ${hello.python}`;
  const siblings = families.get(key);
  if (!siblings) {
    const own = compile(true);
    families.set(key, own);
    return void (await own);
  }
  const shared = await withDeadline(SIBLING_WAIT_S, Error, signal, (limited) => unlessAborted(siblings, limited)).catch(
    () => null,
  );
  await (shared ? backend.call("adopt_debugpy", { owner: OWNER, shared }, signal) : compile(false));
}

/**
 * Names the workers that may run each other's bytecode: one parent, user and interpreter, as the relay sees them.
 * Code must never pass from a process to one with other rights. Undefined if the debuggee has no such sibling.
 */
export function familyOf({ inspection, pid }: Pick<Debuggee, "inspection" | "pid">): string | undefined {
  const families = new Map(
    inspection?.workers.filter(({ exe }) => exe).map(({ pid, ppid, uid, exe }) => [pid, `${ppid} ${uid} ${exe}`]),
  );
  const family = families.get(pid);
  return [...families.values()].filter((each) => each === family).length > 1 ? family : undefined;
}
