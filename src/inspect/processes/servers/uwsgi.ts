import { optionValues, programOf } from "../command-line.js";
import type { Server } from "../process.js";

export const uwsgi: Server = {
  name: "uwsgi",
  matches: ({ top, words }) => programOf(words).startsWith("uwsgi") || top.name.startsWith("uwsgi"),

  workers({ top, children, words }) {
    const workers = children.filter(({ argv }) => !/uWSGI (http|spooler|mule)/.test(argv.join(" ")));
    const hasMaster = ["--master", "-M", "master"].some((word) => words.includes(word));
    // Settings may be in a file. A master has as many children as there are workers; without one there is one fewer.
    const count = Number(optionValues(words, "--processes", "--workers", "-p").at(-1));
    return hasMaster || (workers.length > 0 && workers.length !== count - 1) ? workers : [top, ...workers];
  },
};
