import { PodbreakError } from "../../errors.js";
import type { Inspection } from "../../inspect/inspection.js";
import type { Relay } from "../../link/relay.js";
import { startHelperRelay } from "../../link/start.js";
import type { Way } from "./way.js";

/**
 * A container from the same image traces the worker, as root with SYS_PTRACE. Docker's removes itself, so it is
 * allowed unless the user says no. Kubernetes cannot remove one, so there the user must say yes.
 */
export function helperContainer({ instance, relayPython }: Inspection, allowed: boolean | undefined): Way[] {
  const start = instance.startHelper?.bind(instance);
  if (!start) return [];
  let relay: Promise<Relay> | undefined;

  function requireConsent(): void {
    if (allowed ?? instance.runtime !== "kubernetes") return;
    const stays =
      instance.runtime === "kubernetes" ? " It stays in the pod's specification until the pod is replaced." : "";
    throw new PodbreakError("PTRACE_DENIED", "A helper container with SYS_PTRACE was not allowed.", {
      hint: `Pass --allow-helper (allow_helper).${stays}`,
      details: { blocker: "consent" },
    });
  }

  const way: Way = {
    name: "helper",

    async check(_, signal) {
      const refusal = await instance.helperRefusal?.(signal);
      if (refusal) throw new PodbreakError("PTRACE_DENIED", refusal, { hint: "" });
      requireConsent();
    },

    async tracer(signal) {
      if (allowed === undefined && instance.runtime === "kubernetes") await way.check(0, signal); // never suggest what would fail
      requireConsent();
      const starting = relay ?? startHelperRelay(start, relayPython, instance.name, signal);
      relay = starting;
      const started = await starting.catch((error) => {
        if (relay === starting) relay = undefined;
        throw error;
      });
      if (started.link.isOpen) return started;
      if (relay === starting) relay = undefined;
      return way.tracer(signal);
    },

    async close() {
      await (await relay?.catch(() => undefined))?.close();
    },
  };
  return [way];
}
