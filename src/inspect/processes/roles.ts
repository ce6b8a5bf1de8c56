import { posix } from "node:path";
import { isInterpreter } from "../../link/interpreters.js";
import type { RawProcess } from "../../link/protocol.js";
import { programOf, wordsOf } from "./command-line.js";
import { type Family, isSpawned, type Process, type ProcessRole, type Server } from "./process.js";
import { celery } from "./servers/celery.js";
import { django, flask } from "./servers/development.js";
import { gunicorn } from "./servers/gunicorn.js";
import { granian, hypercorn } from "./servers/prefork.js";
import { uvicorn } from "./servers/uvicorn.js";
import { uwsgi } from "./servers/uwsgi.js";

const SERVERS: readonly Server[] = [gunicorn, uvicorn, uwsgi, celery, hypercorn, granian, django, flask];
/** Python programs whose work is to run other programs. */
const LAUNCHERS = ["supervisord", "circusd", "honcho", "watchfiles", "watchmedo", "poetry", "pipenv", "pdm", "hatch"];
/** What multiprocessing and debugpy start for their own use. */
const INTERNAL_HELPER = /from multiprocessing\.(resource_tracker|forkserver)|debugpy\/adapter\b/;

/** Gives each process its role. `listening` has the inodes of the listening TCP sockets. */
export function assignRoles(table: readonly RawProcess[], listening: ReadonlySet<number> = new Set()): Process[] {
  const byPid = new Map(table.map((process) => [process.pid, process]));
  const childrenOf = (parent: RawProcess) => table.filter((each) => each.ppid === parent.pid && each !== parent);
  const listens = (process: RawProcess) => process.sockets.some((inode) => listening.has(inode));
  const workers = new Set<RawProcess>();
  const servers = new Map<RawProcess, string>();

  function familyOf(top: RawProcess): Family {
    const children = childrenOf(top).filter((child) => isPython(child) && !isInternalHelper(child));
    return { top, children, words: wordsOf(top.argv), listens };
  }

  /** Finds the workers in a process's subtree. A plain script is one only if it listens, or if `anyScript` is set. */
  function visit(process: RawProcess, anyScript: boolean): void {
    const family = familyOf(process);
    const server = isPython(process) ? SERVERS.find((each) => each.matches(family)) : undefined;
    if (isInternalHelper(process)) return;
    if (server) {
      for (const member of [process, ...childrenOf(process)].filter(isPython)) servers.set(member, server.name);
      // Under `debugpy --wait-for-client` the server has not started yet, so the top process is all there is to debug.
      const waits = family.words.includes("--wait-for-client") && family.children.length === 0;
      const found = waits ? [process] : server.workers(family);
      for (const worker of found) workers.add(worker);
      // uWSGI's emperor runs whole servers.
      if (found.length === 0) for (const child of family.children) visit(child, false);
    } else if (!isPython(process) || LAUNCHERS.includes(programOf(family.words))) {
      for (const child of childrenOf(process)) visit(child, anyScript);
    } else {
      // A spawned child inherits no socket, so one that listens was handed it to serve, as by
      // `uvicorn.run(reload=True)`.
      const delegates = family.children.some((child) => isSpawned(child) && listens(child));
      if ((anyScript || listens(process)) && !delegates) workers.add(process);
      for (const child of childrenOf(process)) visit(child, false);
    }
  }

  // Later roots were exec'd into the container: health checks and shells, or a server started by hand.
  const roots = table.filter(({ ppid }) => !byPid.has(ppid)).sort((a, b) => a.started - b.started);
  for (const root of roots) visit(root, workers.size === 0 && servers.size === 0);

  const supervisors = new Set<RawProcess>();
  for (const worker of workers) {
    for (let up = byPid.get(worker.ppid); up && !supervisors.has(up); up = byPid.get(up.ppid)) supervisors.add(up);
  }
  const roleOf = (process: RawProcess): ProcessRole => {
    if (workers.has(process)) return "worker";
    const awaitsWorkers = servers.has(process) && !table.some((up) => up.pid === process.ppid && servers.has(up));
    return supervisors.has(process) || awaitsWorkers ? "supervisor" : "helper";
  };
  return table.map((process) => ({
    ...process,
    role: roleOf(process),
    server: servers.get(process),
    isPython: isPython(process),
  }));
}

function isInternalHelper({ argv }: RawProcess): boolean {
  return INTERNAL_HELPER.test(argv.join(" "));
}

function isPython({ exe, libpython, argv, name }: RawProcess): boolean {
  if (exe) return libpython !== "" || isInterpreter(exe) || posix.basename(exe).startsWith("uwsgi");
  const words = wordsOf(argv);
  return (
    isInterpreter(words[0] ?? "") ||
    isInterpreter(name) ||
    SERVERS.some((server) => programOf(words).startsWith(server.name))
  );
}

/** A process's `kind`, as results name it. */
export function kindOf({ server, role, isPython }: Process) {
  if (server === "gunicorn" && role !== "helper") return role === "worker" ? "gunicorn-worker" : "gunicorn-master";
  if (server === "uvicorn" && role !== "helper") return "uvicorn";
  return isPython ? "python" : "other";
}
