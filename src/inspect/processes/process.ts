import type { RawProcess } from "../../link/protocol.js";

export type ProcessRole = "supervisor" | "worker" | "helper";

export interface Process extends RawProcess {
  role: ProcessRole;
  /** Such as `gunicorn`; unset for a plain script, or a process that is not Python. */
  server?: string;
  isPython: boolean;
}

/** Tells a process from a later one with the same pid. */
export function keyOf({ pid, started }: Process): string {
  return `${pid}@${started}`;
}

/** A topmost Python process with its Python children, as a server's rules see them. */
export interface Family {
  top: RawProcess;
  /** Without multiprocessing's and debugpy's own helpers. */
  children: RawProcess[];
  /** The top process's command line, or the title that replaced it, split into words. */
  words: string[];
  /** Whether the process holds a listening TCP socket. */
  listens(process: RawProcess): boolean;
}

/** How to recognise one kind of server, and to tell which of its processes are workers. */
export interface Server {
  name: string;
  matches(family: Family): boolean;
  /** The processes that run the application. If the top one is not among them, it is their supervisor. */
  workers(family: Family): RawProcess[];
}

/** Signal numbers on Linux x86_64 and arm64. The host's own numbers may differ. */
export const SIGNALS = { INT: 2, QUIT: 3, USR2: 12 } as const;

/** Whether multiprocessing started it as a fresh interpreter. */
export function isSpawned({ argv }: RawProcess): boolean {
  return argv.includes("--multiprocessing-fork");
}
