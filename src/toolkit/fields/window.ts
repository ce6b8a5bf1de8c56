import type { Call } from "../operation.js";

/** Kept back from a call's time, to get into the workers and to work out the answer. */
const AROUND_S = 12;

/** How long a call that watches for some seconds can do so. A shorter window is noted. */
export function windowOf(seconds: number, call: Call): number {
  const left = call.patience(seconds + AROUND_S);
  const allowed = Math.min(seconds, Math.max(1, Math.floor(Math.max(left - AROUND_S, left / 2))));
  if (left >= seconds + AROUND_S || allowed >= seconds) return seconds;
  call.note(`It watched for ${allowed} s, and not ${seconds} s, so as to end within the call's time limit.`);
  return allowed;
}
