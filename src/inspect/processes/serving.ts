import type { ListeningSocket } from "../../link/protocol.js";
import type { Process, ProcessRole } from "./process.js";

const FIRST_EPHEMERAL_PORT = 32768;

/** The listening sockets at which the application takes requests, in the order in which they were opened. */
export function servingListeners(
  processes: readonly Process[],
  listeners: readonly ListeningSocket[],
): ListeningSocket[] {
  const heldBy = (...roles: ProcessRole[]) =>
    processes
      .filter(({ role }) => roles.includes(role))
      .flatMap(({ sockets }) => sockets.flatMap((held) => listeners.filter(({ inode }) => inode === held)));
  // uWSGI's router reaches the workers on a loopback port of the kernel's choice, where they speak no HTTP.
  const isBehindRouter = (listener: ListeningSocket) =>
    processes.some(({ server }) => server === "uwsgi") &&
    listener.host === "127.0.0.1" &&
    listener.port >= FIRST_EPHEMERAL_PORT &&
    !heldBy("helper").includes(listener);
  const choices = [heldBy("worker"), heldBy("supervisor", "helper")];
  const direct = choices.map((some) => some.filter((listener) => !isBehindRouter(listener)));
  return [...new Set([...direct, ...choices].find((some) => some.length > 0))];
}
