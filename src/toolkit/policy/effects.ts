/** `read` changes nothing in the target, `debug` injects or pauses, and `execute` runs the caller's code or request. */
export const EFFECTS = ["read", "debug", "execute"] as const;
export type Effect = (typeof EFFECTS)[number];

export function exceeds(effect: Effect, ceiling: Effect): boolean {
  return EFFECTS.indexOf(effect) > EFFECTS.indexOf(ceiling);
}

export function lowerOf(one: Effect, other: Effect): Effect {
  return exceeds(one, other) ? other : one;
}
