import { PodbreakError } from "../errors.js";
import { mention } from "../hints.js";
import { uncheckedLimitNotes } from "../link/headroom.js";
import type { ListeningSocket, ProcessTable } from "../link/protocol.js";
import type { Relay } from "../link/relay.js";
import { startRelay } from "../link/start.js";
import type { Instance } from "../runtime/instance.js";
import { awaitedLater } from "../waiting.js";
import { importPathOf, prefixesOf } from "./import-path.js";
import { wordsOf } from "./processes/command-line.js";
import { debugpyPorts } from "./processes/debugpy-ports.js";
import type { Process } from "./processes/process.js";
import { assignRoles } from "./processes/roles.js";

/** What can be learnt of a running instance without touching its processes. */
export interface Inspection {
  instance: Instance;
  relay: Relay;
  /** The path of the interpreter that runs the relay. */
  relayPython: string;
  processes: Process[];
  workers: Process[];
  listeners: ListeningSocket[];
  workingDir: string;
  /** The first worker's version, such as `3.12.8`, or just `3.12`. */
  pythonVersion?: string;
  /** Takes one more round trip, which entering a worker does not wait for. */
  installation: Promise<Installation>;
}

export interface Installation {
  /** The workers' `sys.path`, as far as it can be told from outside. */
  importPath: string[];
  /** The version of a debugpy that the image has. podbreak does not use that copy. */
  debugpyVersion?: string;
  /** What the user must be told, such as a limit that could not be checked. */
  notes: string[];
}

/** Starts a relay in the instance, and closes it when the work is done. */
export async function withInspection<T>(
  instance: Instance,
  pythonBin: string | undefined,
  signal: AbortSignal,
  work: (inspection: Inspection, installation: Installation) => Promise<T>,
): Promise<T> {
  const inspection = await startInspection(instance, pythonBin, signal);
  try {
    return await work(inspection, await inspection.installation);
  } finally {
    await inspection.relay.close();
  }
}

/** Starts a relay in the instance. The caller closes it. `meanwhile` is work for the time in which the relay loads. */
export async function startInspection(
  instance: Instance,
  pythonBin: string | undefined,
  signal: AbortSignal,
  meanwhile?: () => unknown,
): Promise<Inspection> {
  let begun: Promise<Inspection> | undefined;
  const relay = await startRelay(instance, pythonBin, signal, (starting) => {
    begun = awaitedLater(inspect(instance, starting, signal));
    meanwhile?.();
  });
  return (begun ?? inspect(instance, relay, signal)).catch(async (error) => {
    await relay.close();
    throw error;
  });
}

export async function inspect(instance: Instance, relay: Relay, signal: AbortSignal): Promise<Inspection> {
  const { config } = instance;
  const [table, listeners] = await Promise.all([
    relay.call("processes", { root_pid: config.rootPid ?? null }, signal),
    relay.call("listeners", {}, signal),
  ]);
  const processes = assignRoles(table.processes, new Set(listeners.map(({ inode }) => inode)));
  const workers = processes.filter(({ role }) => role === "worker");

  // A worker's entries in /proc may be unreadable, or overwritten by a process title. Its parent's then fill the gaps.
  const [worker] = workers;
  const parent = processes.find(({ pid, isPython }) => pid === worker?.ppid && isPython);
  const lineage = [worker, parent].filter((process) => process !== undefined);
  const workingDir = lineage.find(({ cwd }) => cwd)?.cwd ?? config.workingDir ?? table.relay.cwd;
  const env = { ...config.env, ...parent?.env, ...worker?.env };
  const commands = [...lineage.toReversed().map(({ argv }) => wordsOf(argv)), config.command];
  const exe = lineage.find((process) => process.exe)?.exe ?? table.relay.exe;
  const pythonVersion = worker && versionOf(exe, lineage.find(({ libpython }) => libpython)?.libpython, table);

  const prefixes = commands.flatMap((words) => prefixesOf(words, exe, workingDir, env));
  const series = (pythonVersion ?? table.relay.version).split(".", 2).join(".");
  const installation = Promise.all([
    relay.call("site_packages", { prefixes: [...new Set(prefixes)], version: series }, signal),
    uncheckedLimitNotes(
      relay,
      instance.name,
      workers.map(({ pid }) => pid),
      signal,
    ),
  ]).then(([sites, notes]) => ({
    importPath: [...new Set([...commands.flatMap((words) => importPathOf(words, workingDir, env)), ...sites.folders])],
    debugpyVersion: sites.debugpy_version ?? undefined,
    notes,
  }));
  return {
    instance,
    relay,
    relayPython: table.relay.exe,
    processes,
    workers,
    listeners: config.rootPid === undefined ? listeners : socketsOf(processes, listeners),
    workingDir,
    pythonVersion,
    installation: awaitedLater(installation),
  };
}

/** The sockets of a local process tree. debugpy's adapter leaves the tree, so its socket is recognised by the port. */
function socketsOf(processes: Process[], all: ListeningSocket[]): ListeningSocket[] {
  const ports = debugpyPorts(processes);
  return all.filter(
    ({ inode, port }) => ports.includes(port) || processes.some(({ sockets }) => sockets.includes(inode)),
  );
}

/** The processes to debug: the one that the user named, else every worker. */
export function chooseWorkers({ instance, processes, workers }: Inspection, pid?: number): Process[] {
  const chosen = pid === undefined ? workers : processes.filter((process) => process.pid === pid && process.isPython);
  if (chosen.length > 0) return chosen;
  const hint = `${mention.operation("context")} shows its processes.`;
  if (pid !== undefined)
    throw new PodbreakError("TARGET_NOT_FOUND", `${instance.name} has no Python process ${pid}.`, { hint });
  if (!processes.some(({ isPython }) => isPython)) {
    throw new PodbreakError("NO_PYTHON", `No Python process is running in ${instance.name}.`, { hint });
  }
  throw new PodbreakError("TARGET_NOT_RUNNING", `The server in ${instance.name} has no worker running.`, {
    hint: `It may be starting, or its workers may be failing to boot. See ${mention.operation("breakpoint_plan")}.`,
    retryable: true,
  });
}

function versionOf(exe: string, libpython: string | undefined, { relay }: ProcessTable): string | undefined {
  return exe === relay.exe ? relay.version : /python(\d\.\d+)[^/]*$/.exec(libpython ?? exe)?.[1];
}
