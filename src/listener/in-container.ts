import { hasCode } from "../errors.js";
import { type Hello, PROTOCOL } from "../inject/protocol.js";
import type { Inspection } from "../inspect/inspection.js";
import { type CheckoutOptions, mapInspected } from "../inspect/mapping.js";
import { optionValues, wordsOf } from "../inspect/processes/command-line.js";
import type { SourceMap } from "../inspect/source/source-map.js";
import { ListenerAgent } from "./agent.js";
import { DebugpyClient } from "./client.js";
import type { Found } from "./found.js";
import type { StartLine } from "./start-line.js";

/** The ports on which a debugpy that the user started may serve the process. */
export function listenerPorts({ processes }: Pick<Inspection, "processes">): number[] {
  const ports = processes.flatMap(({ argv }) => {
    const words = wordsOf(argv);
    const at = words.findIndex((word) => /(^|\/)debugpy([/.]adapter)?(\/__main__\.py)?$/.test(word));
    if (at < 0) return [];
    const flags = words.slice(at + 1);
    // `debugpy.listen()` shows only as its adapter. On this machine, the adapter is outside the process's tree.
    return optionValues(flags, flags.includes("--for-server") ? "--port" : "--listen").slice(0, 1);
  });
  return [...new Set(ports.map((address) => Number(address.split(":").at(-1))))].filter((port) => port > 0);
}

/** The first way into a process: its own debugpy, through the relay. Gives undefined for a process that has none. */
export function throughListener(checkout: CheckoutOptions, startLine: StartLine) {
  const maps = new WeakMap<Inspection, Promise<SourceMap>>();
  return async (inspection: Inspection, pid: number, signal: AbortSignal): Promise<Found | undefined> => {
    const { instance, relay, pythonVersion = "", importPath, processes } = inspection;
    // If its parent runs debugpy too, the listener is past starting up.
    const parentPid = processes.find((each) => each.pid === pid)?.ppid;
    const parent = processes.filter((each) => each.pid === parentPid && each.isPython);
    const isChild = listenerPorts({ processes: parent }).length > 0;
    for (const port of listenerPorts(inspection)) {
      const mapping = maps.get(inspection) ?? mapInspected(inspection, checkout);
      maps.set(inspection, mapping);
      const sources = await mapping;
      const listener = {
        name: `The debugpy on port ${port} of ${instance.name}`,
        dial: (signal: AbortSignal) => relay.dial(port, signal),
      };
      if (!isChild) await DebugpyClient.greet(listener, signal);
      const client = await DebugpyClient.attach(listener, { pid, mappings: sources.mappings }, signal).catch(
        (error) => {
          if (!hasCode(error, "TARGET_NOT_FOUND")) throw error;
        },
      );
      if (!client) continue;
      const hello: Hello = {
        protocol: PROTOCOL,
        python: pythonVersion,
        import_path: importPath,
        files: [],
        has_debugpy: true,
        diagnostics: [],
      };
      const agent = new ListenerAgent(client, { hello, startLine });
      return { agent, hello, way: "listener", instance: instance.name, pid, sources, inspection };
    }
    return undefined;
  };
}
