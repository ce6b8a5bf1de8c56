import { programOf } from "../command-line.js";
import type { Family, Server } from "../process.js";

const RELOADER_VARIABLES = ["RUN_MAIN", "WERKZEUG_RUN_MAIN"];

/**
 * A reloader runs its own command again in a child, with a variable set. If the child's environment cannot be read, it
 * is recognised by its command line. With no reloader, the top process serves.
 */
function reloaderWorkers({ top, children }: Family) {
  const child = children.find(({ env, argv }) =>
    Object.keys(env).length > 0
      ? RELOADER_VARIABLES.some((name) => name in env && !(name in top.env))
      : argv.at(-1) === top.argv.at(-1),
  );
  return [child ?? top];
}

export const django: Server = {
  name: "django",
  matches: ({ words }) => words.some((word) => word.startsWith("runserver")),
  workers: reloaderWorkers,
};

export const flask: Server = {
  name: "flask",
  matches: ({ words, children }) =>
    programOf(words) === "flask" || children.some(({ env }) => "WERKZEUG_RUN_MAIN" in env),
  workers: reloaderWorkers,
};
