import type { Wrapper } from "./wrapper.js";

const PREFIX = /^([A-Za-z][\w.@-]{0,120}) +\|(?: |$)/;
/** Log formats also start with a word and a bar: a level, or a logger's dotted name. */
const NOT_A_CONTAINER = /^(?:trace|debug|info|success|warn|warning|error|critical|root|[a-z_]+(?:\.[a-z_]+)+)$/i;

/** The prefix of `docker compose logs`: `api-1  | text`. */
export const compose: Wrapper = (line) => {
  const match = PREFIX.exec(line.text);
  if (!match?.[1] || NOT_A_CONTAINER.test(match[1])) return false;
  line.origin ||= match[1];
  line.text = line.text.slice(match[0].length);
  return true;
};
