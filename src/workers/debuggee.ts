import type { Backend } from "../agent/backend.js";
import type { Hello } from "../agent/protocol.js";
import type { Inspection } from "../inspect/inspection.js";
import { findLocation, type Location } from "../inspect/source/location.js";
import type { SourceLine } from "../inspect/source/search.js";
import type { SourceMap } from "../inspect/source/source-map.js";

/** A process that podbreak is attached to. */
export interface Debuggee {
  readonly backend: Backend;
  readonly hello: Hello;
  /** The name of the way in that reached it. */
  readonly way: string;
  /** The name of its container or pod. */
  readonly instance: string;
  readonly pid: number;
  readonly sources: SourceMap;
  /** Unset for a launched process, and for one that is reached only by a debugpy's address. */
  readonly inspection?: Inspection;
  /** True if podbreak started it. It then serves no requests, and its output is not in its instance's log. */
  readonly isLaunched?: boolean;
  /** True if a worker started it. It serves no requests, and may end at any moment. */
  readonly isChild?: boolean;
}

/** A process whose agent has answered, and whose source is still being mapped. */
export type Greeted = Pick<Debuggee, "backend" | "hello" | "pid" | "inspection">;

/** A child runs its worker's files, though never a patch of them. */
export function asChildOf(worker: Debuggee): Pick<Debuggee, "sources" | "isChild"> {
  return { sources: worker.sources.unpatched(), isChild: true };
}

/** Sent to each agent, so that a process can tell this podbreak from another. */
export const OWNER = crypto.randomUUID();

export function nameOf({ instance, pid }: Pick<Debuggee, "instance" | "pid">): string {
  return `process ${pid} of ${instance}`;
}

/** The order in which replies list workers. */
export function byInstanceAndPid<T extends Pick<Debuggee, "instance" | "pid">>(a: T, b: T): number {
  return a.instance.localeCompare(b.instance) || a.pid - b.pid;
}

/** Passes on the agent's own faults. The guard hides them from the service, so nothing else would show them. */
export function noteFaults(debuggee: Debuggee, note: (text: string) => void): void {
  debuggee.backend.on("event", (event) => {
    if (event.event !== "faulted") return;
    note(`The agent in ${nameOf(debuggee)} failed, and may have missed a hit. Please report this: ${event.diagnostic}`);
  });
}

/** The folders whose code is the user's own. */
export function applicationRoots({ sources }: Pick<Debuggee, "sources">): string[] {
  return [...sources.roots];
}

/** The environments of their containers and workers, whose secrets are to be masked. */
export function environmentsOf(debuggees: readonly Pick<Debuggee, "inspection">[]): Readonly<Record<string, string>>[] {
  return debuggees.flatMap(({ inspection }) =>
    inspection ? [inspection.instance.config, ...inspection.workers].map(({ env }) => env) : [],
  );
}

/** A file and a line that `sources.toRemote` accepts. */
export function resolveLocation(location: Location, { sources, backend }: Debuggee): Promise<SourceLine> {
  return findLocation(location, sources, async (name) =>
    backend.can("find_function") ? backend.call("find_function", { name }) : null,
  );
}

/** Closes the backend if the work fails. */
export function orClose<T>(backend: Backend, work: Promise<T>): Promise<T> {
  return work.catch(async (error) => {
    await backend.close();
    throw error;
  });
}
