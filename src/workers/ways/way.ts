import type { WaitForClient } from "../../agent/listener/wait-for-client.js";
import type { AgentMethod } from "../../agent/protocol.js";
import type { Inspection } from "../../inspect/inspection.js";
import type { CheckoutOptions } from "../../inspect/mapping.js";
import type { Relay } from "../../link/relay.js";
import type { ChildTally } from "../child-tally.js";
import type { Debuggee } from "../debuggee.js";
import type { WorkerObserver } from "../worker-source.js";

/** One way to get a backend into the processes of an instance. */
export interface WayIn {
  /** As results show it in `way_in`. */
  readonly name: string;
  /** As `podbreak describe` shows it. */
  readonly description: string;
  /** Whether the backend that it gives can take the call. */
  supports(method: AgentMethod): boolean;
  /** Prepares it for one instance, and changes nothing yet. Undefined if it does not exist there. */
  open(context: WayContext): OpenWay | undefined;
}

/** If a method throws PTRACE_DENIED, the next way is tried. Any other error ends the search. */
export interface OpenWay {
  /** Whether `enter` would give a debuggee. It throws what `enter` would, and changes nothing. */
  predict(pid: number, signal: AbortSignal): Promise<boolean>;
  /** Undefined if the way does not apply to this process. */
  enter(pid: number, signal: AbortSignal, options?: EnterOptions): Promise<Debuggee | undefined>;
  /** The relay that traces processes for this way, if it traces them. */
  tracer?(signal: AbortSignal): Promise<Relay>;
  onGreeting?: WorkerObserver["onGreeting"];
  /** Called for each process of the instance that is attached, by whichever way. */
  onAttach?(debuggee: Debuggee, signal: AbortSignal): Promise<void>;
  close?(): Promise<void>;
}

export interface EnterOptions {
  /** How long the process may take to give up the GIL, if not as long as usual. */
  gilWaitS?: number;
  /** Set if the process is a child: the worker that it descends from. */
  worker?: Debuggee;
}

/** The user's choices that bear on getting in. */
export interface WayOptions {
  checkout: CheckoutOptions;
  /** Unset, a helper container is allowed wherever it can be removed again. */
  allowHelper?: boolean;
  /**
   * Whether to attach to the Python processes that workers have started, and will start. With `all`, every program is
   * given the start-up hook. With `likely`, only one whose arguments mention Python, and only the worker's version joins.
   */
  children?: "all" | "likely";
  /** Unset, a process that waits for a debugpy client runs as soon as it is attached. */
  waitForClient?: WaitForClient;
}

export interface WayContext extends WayOptions {
  /** The latest inspection of the instance. */
  inspection(): Inspection;
  /** For a way by which processes arrive without a call of `enter`. */
  observer: WorkerObserver;
  /** Of the instance's child processes. */
  tally: ChildTally;
}
