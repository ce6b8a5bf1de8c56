import type { Relay } from "../../link/relay.js";
import type { Way } from "./way.js";

/** The container's own relay traces the worker, as the worker's user. That needs no capability. */
export function ownInjector(relay: Relay): Way {
  return {
    name: "injector",
    check: (pid, signal) => relay.check(pid, signal),
    tracer: async () => relay,
    close: async () => {},
  };
}
