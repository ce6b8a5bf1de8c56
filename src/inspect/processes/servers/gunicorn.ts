import { programOf } from "../command-line.js";
import type { Server } from "../process.js";

export const gunicorn: Server = {
  name: "gunicorn",
  // An application that embeds gunicorn shows only in the master's heartbeat files.
  matches: ({ top, words }) =>
    programOf(words) === "gunicorn" || top.files.some((file) => file.includes("/wgunicorn-")),
  workers: ({ children }) => children,
};
