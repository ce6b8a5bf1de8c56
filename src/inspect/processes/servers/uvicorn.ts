import { optionValues, programOf } from "../command-line.js";
import { isSpawned, type Server } from "../process.js";

export const uvicorn: Server = {
  name: "uvicorn",
  matches: ({ words }) => ["uvicorn", "fastapi"].includes(programOf(words)),

  /** With one worker and no reloader, uvicorn serves in its own process, and any children are the application's. */
  workers({ top, children, words, listens }) {
    const spawned = children.filter(isSpawned);
    const count = optionValues(words, "--workers").at(-1) ?? top.env.UVICORN_WORKERS ?? top.env.WEB_CONCURRENCY;
    const reloads = words.includes("--reload") || (words.includes("dev") && !words.includes("--no-reload"));
    return Number(count) > 1 || reloads || spawned.some(listens) ? spawned : [top];
  },
};
