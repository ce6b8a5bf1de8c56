import { messageOf } from "../../errors.js";
import { awaitedLater } from "../../waiting.js";
import { asChildOf, type Debuggee, type Greeted } from "../debuggee.js";
import { StartupSocket } from "../startup-socket.js";
import type { WayIn } from "./way.js";

/** The longest that a child is kept from its work. If it is not set up by then, that goes on while it runs. */
export const CHILD_WAIT_S = 2;

/**
 * A Python process that an attached worker starts connects to the relay by itself, before it runs any of its code.
 * A fork drops its parent's probes first, and waits without a thread, which a pids limit might not spare.
 */
export const startUp: WayIn = {
  name: StartupSocket.WAY,
  description: "start-up socket",
  supports: () => true,

  open({ children, tally, inspection, observer }) {
    if (!children) return undefined;
    const anyProgram = children === "all";
    let opening: Promise<StartupSocket> | undefined;
    let socket: StartupSocket | undefined;
    /** Children connect only once a worker has been attached, and are mapped as that one is. */
    let first: Debuggee | undefined;

    function openSocket({ hello }: Greeted, signal: AbortSignal): Promise<StartupSocket> {
      const { relay, instance } = inspection();
      const details = () => {
        if (!first) throw new Error("A child came before any worker was attached.");
        return { ...asChildOf(first), inspection: inspection() };
      };
      const python = anyProgram ? null : hello.python;
      const settings = { relay, instance: instance.name, observer, tally, details, anyProgram, python };
      opening ??= awaitedLater(StartupSocket.open({ ...settings, wait: CHILD_WAIT_S }, signal));
      return opening;
    }

    return {
      onGreeting: openSocket,
      predict: async (pid) => socket?.arrivalOf(pid) !== undefined,
      enter: async (pid) => socket?.arrivalOf(pid),

      async onAttach(debuggee, signal) {
        if (!debuggee.backend.can("follow_children")) return;
        first ??= debuggee;
        try {
          socket = await openSocket(debuggee, signal);
          await socket.followChildrenOf(debuggee, signal);
        } catch (error) {
          signal.throwIfAborted();
          if (debuggee.backend.isOpen)
            observer.note(
              `New child processes of ${debuggee.instance} are not watched from their start: ${messageOf(error)}`,
            );
        }
      },

      close: async () => socket?.close(),
    };
  },
};
