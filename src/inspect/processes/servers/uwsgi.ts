import type { RawProcess } from "../../../link/protocol.js";
import { programOf } from "../command-line.js";
import { type Server, SIGNALS } from "../process.js";

/**
 * Its settings are mostly in a file and its forks look alike, so roles are read from signals. A master catches SIGQUIT.
 * A worker catches SIGUSR2 once it has loaded the application; routers, mules and spoolers ignore it.
 */
export const uwsgi: Server = {
  name: "uwsgi",
  matches: ({ top, words }) => programOf(words).startsWith("uwsgi") || top.name.startsWith("uwsgi"),

  workers({ top, children, words }) {
    const isMaster = top.catches.includes(SIGNALS.QUIT) || ["--master", "-M", "master"].some((w) => words.includes(w));
    return (isMaster ? children : [top, ...children]).filter(mayServe);
  },
};

function mayServe({ argv, catches, ignores }: RawProcess): boolean {
  if (catches.length + ignores.length > 0) return catches.includes(SIGNALS.USR2);
  return !/uWSGI (http|spooler|mule)/.test(argv.join(" ")); // a sandbox may show no signals
}
