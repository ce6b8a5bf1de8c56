import type { EventEmitter } from "node:events";
import type { AgentEvent, AgentMethod, AgentParams, AgentResult } from "./protocol.js";

export type BackendEvents = { event: [AgentEvent]; close: [] };

/** What answers the protocol's calls for one process: podbreak's agent, or a debugpy that was already listening. */
export interface Backend extends EventEmitter<BackendEvents> {
  readonly isOpen: boolean;
  /** False for a debugger that the process had before podbreak came. */
  readonly isInjected: boolean;
  /** What the user must be told about debugging through it. */
  readonly caveats: readonly string[];
  /** A call that it cannot take fails with INVALID_ARGUMENT. */
  can(method: AgentMethod): boolean;
  call<Method extends AgentMethod>(
    method: Method,
    params: AgentParams<Method>,
    signal?: AbortSignal,
  ): Promise<AgentResult<Method>>;
  /** Resumes every thread and removes every breakpoint. It never fails. */
  close(): Promise<void>;
}
