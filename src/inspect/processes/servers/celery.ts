import { programOf } from "../command-line.js";
import { type Server, SIGNALS } from "../process.js";

export const celery: Server = {
  name: "celery",
  matches: ({ words }) => ["celery", "celeryd"].includes(programOf(words)),

  /**
   * A pool process ignores SIGINT, which embedded beat and a task's own children still catch. The solo, threads and
   * gevent pools run tasks in the top process.
   */
  workers({ top, children }) {
    const pool = children.filter(
      ({ argv, catches }) => !catches.includes(SIGNALS.INT) && !argv.join(" ").includes("[celery beat]"),
    );
    return pool.length > 0 ? pool : [top];
  },
};
