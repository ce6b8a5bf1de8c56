import { StartupSocket } from "../startup-socket.js";
import type { WayIn } from "./way.js";

/** A Python process that an attached worker starts connects to the relay by itself, before it runs any of its code. */
export const startUp: WayIn = {
  name: StartupSocket.WAY,
  description: "start-up socket",
  supports: () => true,

  open({ children, inspection, observer }) {
    if (!children) return undefined;
    let opening: Promise<StartupSocket> | undefined;
    let socket: StartupSocket | undefined;
    return {
      predict: async (pid) => socket?.arrivalOf(pid) !== undefined,
      enter: async (pid) => socket?.arrivalOf(pid),

      async onAttach(debuggee, signal) {
        if (!debuggee.backend.can("follow_children")) return;
        const { relay, instance } = inspection();
        const details = () => ({ sources: debuggee.sources, inspection: inspection() });
        opening ??= StartupSocket.open({ relay, instance: instance.name, observer, details }, signal);
        socket = await opening;
        await socket.followChildrenOf(debuggee, signal);
      },

      close: async () => socket?.close(),
    };
  },
};
