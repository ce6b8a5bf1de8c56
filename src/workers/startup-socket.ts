import { setMaxListeners } from "node:events";
import { agentBundle } from "../agent/bundle.js";
import { Agent } from "../agent/injected.js";
import type { LaunchSettings } from "../agent/protocol.js";
import type { Caller, StartupHook } from "../link/protocol.js";
import { pythonSource } from "../link/python.js";
import type { Relay } from "../link/relay.js";
import { unlessAborted } from "../waiting.js";
import type { ChildTally } from "./child-tally.js";
import { type Debuggee, nameOf } from "./debuggee.js";
import type { WorkerObserver } from "./worker-source.js";

const POLL_S = 30;

export interface StartupSocketOptions {
  relay: Relay;
  instance: string;
  observer: WorkerObserver;
  tally: ChildTally;
  /** Whether every program that is started gets the hook, or only those whose arguments mention Python. */
  anyProgram: boolean;
  /** If given, a new interpreter joins only if it has this version. */
  python: string | null;
  /** The most seconds that a process waits to be set up. Null is for good, and only for a launch. */
  wait: number | null;
  /** The fields of a debuggee that the process itself cannot tell. */
  details(): Pick<Debuggee, "sources" | "inspection" | "isLaunched" | "isChild">;
  /** Set if podbreak started the processes, which then end with the session. */
  launch?: {
    /** The process waits until this settles. */
    settingsFor(debuggee: Debuggee): Promise<LaunchSettings>;
    /** Takes an error in attaching. True means that the launch has failed, and the process must not run. */
    onError(error: unknown): boolean;
  };
}

/** A socket in the relay, to which Python processes connect as they start. Each waits there until it is set up. */
export class StartupSocket {
  static readonly WAY = "start-up";
  private readonly attached = new Set<Debuggee>();
  /** The processes that are attached or are being attached. */
  private readonly arrivals = new Map<Caller, Promise<Debuggee | undefined>>();
  private readonly closing = new AbortController();

  private constructor(
    private readonly options: StartupSocketOptions,
    private readonly hook: StartupHook,
  ) {
    setMaxListeners(0, this.closing.signal);
  }

  static async open(options: StartupSocketOptions, signal: AbortSignal): Promise<StartupSocket> {
    const { relay, python, wait } = options;
    const agent = agentBundle();
    const texts = { startup: pythonSource("startup.py"), payload: pythonSource("payload.py"), digest: agent.digest };
    const [hook] = await Promise.all([
      relay.call("open_startup_socket", { ...texts, python, wait }, signal),
      unlessAborted(relay.supplyAgent(agent), signal),
    ]);
    const socket = new StartupSocket(options, hook);
    socket.listen().catch(() => {}); // it ends with the relay
    return socket;
  }

  get debuggees(): Debuggee[] {
    return [...this.attached].filter(({ backend }) => backend.isOpen);
  }

  /** Undefined unless the process has connected. The promise gives undefined if it could not be attached. */
  arrivalOf(pid: number): Promise<Debuggee | undefined> | undefined {
    return [...this.arrivals].find(([caller]) => caller.pid === pid)?.[1];
  }

  /** Has the debuggee's future children connect here. */
  async followChildrenOf({ backend }: Debuggee, signal: AbortSignal): Promise<void> {
    const { anyProgram: any_program, wait } = this.options;
    await backend.call("follow_children", { settings: { ...this.hook, any_program, wait } }, signal);
  }

  /** The relay must be closed next, which lets go of any process that is still waiting. */
  async close(): Promise<void> {
    this.closing.abort();
    await Promise.all(this.debuggees.map(({ backend }) => backend.close()));
  }

  private async listen(): Promise<never> {
    const { relay, tally } = this.options;
    for (;;) {
      const caller = await relay.call("next_caller", { timeout: POLL_S }, this.closing.signal);
      if (!caller) continue;
      if (tally.admit(caller.pid)) this.arrivals.set(caller, this.accept(caller));
      else relay.call("reject_caller", { ticket: caller.ticket }).catch(() => {});
    }
  }

  private async accept(caller: Caller): Promise<Debuggee | undefined> {
    const { relay, observer, tally, instance, launch, details } = this.options;
    const { signal } = this.closing;
    const where = { instance, pid: caller.pid };
    const channel = relay.link.newChannel();
    let backend: Agent | undefined;
    try {
      const others = launch ? null : tally.count - 1;
      await relay.call("accept_caller", { ticket: caller.ticket, channel: channel.id, others }, signal);
      backend = new Agent(channel, nameOf(where)).once("close", () => this.arrivals.delete(caller));
      const hello = await backend.call("hello", {}, signal);
      const debuggee: Debuggee = { backend, hello, way: StartupSocket.WAY, ...where, ...details() };
      await observer.onAttach(debuggee, signal);
      this.attached.add(debuggee);
      backend.once("close", () => this.attached.delete(debuggee));
      const settings = (await launch?.settingsFor(debuggee)) ?? null;
      // A short job may be over before the answer comes.
      const wasWaiting = await backend.call("release", { launch: settings }, signal).catch((error) => {
        if (debuggee.backend.isOpen || launch) throw error;
        return true;
      });
      if (!wasWaiting) tally.miss(caller.pid);
      tally.attached(debuggee);
      return debuggee;
    } catch (error) {
      if (!launch?.onError(error)) {
        if (!signal.aborted) tally.failed(caller.pid, error);
        await backend?.call("release", { launch: null }, signal).catch(() => {});
      }
      await backend?.close();
      channel.destroy();
      this.arrivals.delete(caller);
      return undefined;
    }
  }
}
