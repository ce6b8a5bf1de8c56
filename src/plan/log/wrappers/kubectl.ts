import type { Wrapper } from "./wrapper.js";

/** The prefix of `kubectl logs --prefix`: `[pod/api-5d9c/app] text`. */
export const kubectl: Wrapper = (line) => {
  const match = /^\[pod\/([^\]\s]+)\](?: |$)/.exec(line.text);
  if (!match?.[1]) return false;
  line.origin ||= match[1];
  line.text = line.text.slice(match[0].length);
  return true;
};
