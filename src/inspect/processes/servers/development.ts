import { programOf } from "../command-line.js";
import type { Family, Server } from "../process.js";

const MARKS = ["RUN_MAIN", "WERKZEUG_RUN_MAIN"];

/** A reloader runs its own command again in a child, which it marks. The marks cannot always be read. */
function reloaded({ top, children }: Family) {
  const child = children.find(({ env, argv }) =>
    Object.keys(env).length > 0
      ? MARKS.some((mark) => mark in env && !(mark in top.env))
      : argv.at(-1) === top.argv.at(-1),
  );
  return [child ?? top];
}

export const django: Server = {
  name: "django",
  matches: ({ words }) => words.some((word) => word.startsWith("runserver")),
  workers: reloaded,
};

export const flask: Server = {
  name: "flask",
  matches: ({ words, children }) =>
    programOf(words) === "flask" || children.some(({ env }) => "WERKZEUG_RUN_MAIN" in env),
  workers: reloaded,
};
