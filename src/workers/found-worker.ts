import type { AgentMethod } from "../agent/protocol.js";
import type { Inspection } from "../inspect/inspection.js";
import type { Relay } from "../link/relay.js";
import type { Debuggee } from "./debuggee.js";

/** A worker that has been found, and that nothing has touched yet. */
export interface FoundWorker {
  /** The name of its container or pod. */
  readonly instance: string;
  readonly pid: number;
  readonly inspection: Inspection;
  /** Puts the agent in it. `gilWaitS` is how long that may wait for the GIL, if not as long as usual. */
  enter(needs: AgentMethod, signal: AbortSignal, gilWaitS?: number): Promise<Debuggee>;
  /** Does the work with each relay that might trace it, until one is not refused with PTRACE_DENIED. */
  asTracer<T extends NonNullable<unknown>>(work: (relay: Relay) => Promise<T>, signal: AbortSignal): Promise<T>;
}
