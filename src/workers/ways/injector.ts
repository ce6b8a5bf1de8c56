import { type Connect, injectAgent } from "./injection.js";
import type { WayIn } from "./way.js";

const connect: Connect = async (relay, injection, signal) => relay.enter(injection, signal);

/** The container's own relay traces the worker, as the worker's user. That needs no capability. */
export const injector: WayIn = {
  name: "injector",
  description: "injector, with no extra privilege",
  supports: () => true,

  open(context) {
    const { relay } = context.inspection();
    return {
      predict: (pid, signal) => relay.call("check", { pid }, signal).then(() => true),
      enter: (...args) => injectAgent(injector.name, connect, context, ...args),
      tracer: async () => relay,
    };
  },
};
