import { messageOf } from "../../errors.js";
import { asChildOf } from "../debuggee.js";
import { StartupSocket } from "../startup-socket.js";
import type { WayIn } from "./way.js";

/** The longest that a child is kept from its work. If it is not set up by then, that goes on while it runs. */
export const CHILD_WAIT_S = 2;

/** A Python process that an attached worker starts connects to the relay by itself, before it runs any of its code. */
export const startUp: WayIn = {
  name: StartupSocket.WAY,
  description: "start-up socket",
  supports: () => true,

  open({ children, tally, inspection, observer }) {
    if (!children) return undefined;
    const anyProgram = children === "all";
    let opening: Promise<StartupSocket> | undefined;
    let socket: StartupSocket | undefined;
    return {
      predict: async (pid) => socket?.arrivalOf(pid) !== undefined,
      enter: async (pid) => socket?.arrivalOf(pid),

      async onAttach(debuggee, signal) {
        if (!debuggee.backend.can("follow_children")) return;
        const { relay, instance } = inspection();
        const details = () => ({ ...asChildOf(debuggee), inspection: inspection() });
        const python = anyProgram ? null : debuggee.hello.python;
        const settings = { relay, instance: instance.name, observer, tally, details, anyProgram, python };
        try {
          opening ??= StartupSocket.open({ ...settings, wait: CHILD_WAIT_S }, signal);
          socket = await opening;
          await socket.followChildrenOf(debuggee, signal);
        } catch (error) {
          signal.throwIfAborted();
          if (debuggee.backend.isOpen)
            observer.note(
              `New child processes of ${instance.name} are not watched from their start: ${messageOf(error)}`,
            );
        }
      },

      close: async () => socket?.close(),
    };
  },
};
