import { programOf } from "../command-line.js";
import type { Server } from "../process.js";

export const celery: Server = {
  name: "celery",
  matches: ({ words }) => ["celery", "celeryd"].includes(programOf(words)),

  /** The solo, threads and gevent pools run tasks in the top process. */
  workers({ top, children }) {
    const pool = children.filter(
      ({ argv, files }) =>
        !argv.join(" ").includes("[celery beat]") && !files.some((file) => file.includes("celerybeat")),
    );
    return pool.length > 0 ? pool : [top];
  },
};
