import { programOf } from "../command-line.js";
import type { Server } from "../process.js";

/** A server whose children are its workers. With none, it serves by itself. */
function prefork(name: string): Server {
  return {
    name,
    matches: ({ words }) => programOf(words) === name,
    workers: ({ top, children }) => (children.length > 0 ? children : [top]),
  };
}

export const hypercorn = prefork("hypercorn");
export const granian = prefork("granian");
