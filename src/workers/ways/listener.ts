import { isListenerMethod } from "../../agent/listener/methods.js";
import type { Hello } from "../../agent/protocol.js";
import { hasCode } from "../../errors.js";
import type { Inspection } from "../../inspect/inspection.js";
import { mapInspected } from "../../inspect/mapping.js";
import { wordsOf } from "../../inspect/processes/command-line.js";
import { debugpyPorts } from "../../inspect/processes/debugpy-ports.js";
import type { Process } from "../../inspect/processes/process.js";
import type { SourceMap } from "../../inspect/source/source-map.js";
import type { WayIn } from "./way.js";

/** A debugpy that the user started in the process, reached through the relay. Nothing is injected. */
export const listener: WayIn = {
  name: "listener",
  description: "the debugpy that already listens",
  supports: isListenerMethod,

  open({ checkout, waitForClient, inspection: latest }) {
    const maps = new WeakMap<Inspection, Promise<SourceMap>>();
    return {
      predict: async (pid) => hasListeningDebugpy(latest(), pid),

      async enter(pid, signal) {
        const inspection = latest();
        const { instance, relay, pythonVersion = "", processes } = inspection;
        // If its parent runs debugpy too, the listener has finished starting.
        const [parent] = ancestorsOf(pid, processes);
        const isChild = parent?.isPython && debugpyPorts([parent]).length > 0;
        for (const port of debugpyPorts(processes)) {
          const [{ DebugpyClient }, { ListenerBackend }] = await Promise.all([
            import("../../agent/listener/client.js"),
            import("../../agent/listener/backend.js"),
          ]);
          const mapping = maps.get(inspection) ?? mapInspected(inspection, checkout);
          maps.set(inspection, mapping);
          const sources = await mapping;
          const debugpy = {
            name: `The debugpy on port ${port} of ${instance.name}`,
            dial: (signal: AbortSignal) => relay.dial(port, signal),
          };
          if (!isChild) await DebugpyClient.greet(debugpy, signal);
          const client = await DebugpyClient.attach(debugpy, { pid, mappings: sources.mappings }, signal).catch(
            (error) => {
              if (!hasCode(error, "TARGET_NOT_FOUND")) throw error;
            },
          );
          if (!client) continue;
          const hello: Hello = {
            python: pythonVersion,
            import_path: (await inspection.installation).importPath,
            files: [],
            has_debugpy: true,
            patched: {},
            diagnostics: [],
          };
          const backend = new ListenerBackend(client, { hello, waitForClient });
          return { backend, hello, way: listener.name, instance: instance.name, pid, sources, inspection };
        }
        return undefined;
      },
    };
  },
};

/** Judged from command lines and open ports alone: a connection that only tests the port makes debugpy's adapter exit. */
export function hasListeningDebugpy({ processes, listeners }: Inspection, pid: number): boolean {
  const family = [...processes.filter((each) => each.pid === pid), ...ancestorsOf(pid, processes)];
  const others = processes.filter((each) => !family.includes(each));
  // A call of `debugpy.listen()` shows only as an adapter, which does not say whose it is.
  const ofOthers = debugpyPorts(others.filter(({ argv }) => !wordsOf(argv).includes("--for-server")));
  const ports = [...debugpyPorts(family), ...debugpyPorts(others).filter((port) => !ofOthers.includes(port))];
  return listeners.some(({ port }) => ports.includes(port));
}

/** The parent first. */
function ancestorsOf(pid: number, processes: readonly Process[]): Process[] {
  const others = processes.filter((each) => each.pid !== pid);
  const ppid = processes.find((each) => each.pid === pid)?.ppid;
  const parent = others.find((each) => each.pid === ppid);
  return parent ? [parent, ...ancestorsOf(parent.pid, others)] : [];
}
