import { hasCode, PodbreakError } from "../../errors.js";
import { mention } from "../../hints.js";
import type { RelayParams } from "../../link/protocol.js";
import type { Relay } from "../../link/relay.js";
import { startHelperRelay } from "../../link/start.js";
import { type Connect, injectAgent } from "./injection.js";
import type { WayIn } from "./way.js";

/**
 * A container from the same image traces the worker, as root with SYS_PTRACE. One that removes itself is allowed
 * unless the user says no. One that cannot be removed, as in a pod, needs the user's yes.
 */
export const helper: WayIn = {
  name: "helper",
  description: "helper container with SYS_PTRACE",
  supports: () => true,

  open(context) {
    const { allowHelper } = context;
    const { instance, relayPython } = context.inspection();
    const startHelper = instance.startHelper?.bind(instance);
    if (!startHelper) return undefined;
    let relay: Promise<Relay> | undefined;

    const start: typeof startHelper = async (...args) => {
      const stream = await startHelper(...args);
      if (stream.note) context.observer.note(stream.note);
      return stream;
    };

    const requireConsent = () => {
      if (allowHelper ?? !instance.helperStays) return;
      const stays = instance.helperStays ? " It stays in the pod's specification until the pod is replaced." : "";
      throw new PodbreakError("PTRACE_DENIED", "A helper container with SYS_PTRACE was not allowed.", {
        hint: `Pass ${mention.setting("allow_helper")}.${stays}`,
        details: { blocker: "consent" },
      });
    };

    const check = async (signal: AbortSignal) => {
      const refusal = await instance.helperRefusal?.(signal);
      if (refusal) throw new PodbreakError("PTRACE_DENIED", refusal, { hint: "" });
      requireConsent();
      return true;
    };

    /** The workers of an instance share one helper. It is started again if it has gone. */
    const helperRelay = async (signal: AbortSignal): Promise<Relay> => {
      const starting = relay ?? startHelperRelay(start, relayPython, instance.name, signal);
      relay = starting;
      const started = await starting.catch((error) => {
        if (relay === starting) relay = undefined;
        throw error;
      });
      if (started.link.isOpen) return started;
      if (relay === starting) relay = undefined;
      return helperRelay(signal);
    };

    const tracer = async (signal: AbortSignal) => {
      // The user is not asked to allow a helper that the cluster would refuse.
      if (allowHelper === undefined && instance.helperStays) await check(signal);
      requireConsent();
      return helperRelay(signal);
    };
    /** Waits until the agent is in, since a helper may take longer to start than an agent may take to answer. */
    const connect: Connect = async (own, injection, signal) => {
      const inject = (what: RelayParams<"inject">) =>
        tracer(signal)
          .then((helping) => helping.call("inject", what, signal))
          .catch(asRefusal);
      const joining = own.enterThrough(inject, injection, signal);
      await joining.joined;
      return joining;
    };

    return {
      predict: (_, signal) => check(signal).catch(asRefusal),
      enter: (...rest) => injectAgent(helper.name, connect, context, ...rest),
      tracer: (signal) => tracer(signal).catch(asRefusal),
      close: async () => (await relay?.catch(() => undefined))?.close(),
    };
  },
};

/** A helper that the runtime will not start is one more refused way, and is reported with the others. */
function asRefusal(error: unknown): never {
  if (!hasCode(error, "FORBIDDEN", "RUNTIME_UNREACHABLE", "TARGET_NOT_FOUND")) throw error;
  throw new PodbreakError("PTRACE_DENIED", error.message, { hint: error.hint, details: error.details, cause: error });
}
