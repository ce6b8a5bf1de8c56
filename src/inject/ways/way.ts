import type { Relay } from "../../link/relay.js";

/** One way to get at the processes of an instance. */
export interface Way {
  readonly name: "injector" | "helper";
  /** Throws why this way would not work, and changes nothing. */
  check(pid: number, signal: AbortSignal): Promise<void>;
  /** The relay that may trace the processes. */
  tracer(signal: AbortSignal): Promise<Relay>;
  close(): Promise<void>;
}
