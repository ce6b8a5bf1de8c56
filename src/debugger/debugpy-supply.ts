import type { Backend } from "../agent/backend.js";
import type { Relay } from "../link/relay.js";
import { awaitedLater, unlessAborted, withDeadline } from "../waiting.js";
import { type Debuggee, type Greeted, OWNER } from "../workers/debuggee.js";

/** After this long a worker stops waiting for its sibling, which native code may be holding up. */
const SIBLING_WAIT_S = 3;

/** What the first worker of each family compiled. It lasts as long as the container's relay. */
const compiled = new WeakMap<Relay, Map<string, Promise<string | null>>>();

/** debugpy's code has been sent. An agent answers in order, so calls that need it can follow before it is `loaded`. */
interface Supply {
  loaded: Promise<unknown>;
}

const supplies = new WeakMap<Backend, Promise<Supply>>();

/** Gives the process debugpy's code, once however often it is asked. */
export function supplyDebugpy(process: Greeted, sources: Record<string, string>, signal: AbortSignal): Promise<Supply> {
  const supply = supplies.get(process.backend) ?? send(process, sources, signal);
  supplies.set(process.backend, supply);
  return supply;
}

/** Compiling is the slowest part of attaching, so siblings share the work. */
async function send(process: Greeted, sources: Record<string, string>, signal: AbortSignal): Promise<Supply> {
  const { backend, hello, inspection } = process;
  if (hello.has_debugpy) return { loaded: Promise.resolve() };
  const compile = (share: boolean) =>
    awaitedLater(backend.call("compile_debugpy", { owner: OWNER, sources, share }, signal));
  const family = familyOf(process);
  if (!inspection || !family) return { loaded: compile(false) };

  const families = compiled.get(inspection.relay) ?? new Map<string, Promise<string | null>>();
  compiled.set(inspection.relay, families);
  const key = `${family} ${hello.python}`;
  const bySibling = families.get(key);
  if (!bySibling) {
    const loaded = compile(true);
    families.set(key, loaded);
    return { loaded };
  }
  const late = () => new Error("The sibling has not compiled debugpy in time.");
  const wait = (limited: AbortSignal) => unlessAborted(bySibling, limited);
  const shared = await withDeadline(SIBLING_WAIT_S, late, signal, wait).catch(() => null);
  return {
    loaded: shared ? awaitedLater(backend.call("adopt_debugpy", { owner: OWNER, shared }, signal)) : compile(false),
  };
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
