import { PodbreakError } from "../errors.js";

/** Which of a breakpoint's hits are acted on. Hits count from 1. */
export interface HitCondition {
  /** The first hit after the given one that is acted on, or Infinity. */
  nextAfter(hits: number): number;
  /** Set if those come at a fixed interval. */
  period?: number;
}

const OPERATORS: Record<string, (number: number) => HitCondition> = {
  "==": (number) => ({ nextAfter: (hits) => (hits < number ? number : Infinity) }),
  ">=": (number) => ({ nextAfter: (hits) => Math.max(number, hits + 1) }),
  ">": (number) => ({ nextAfter: (hits) => Math.max(number, hits) + 1 }),
  "%": (number) => ({ nextAfter: (hits) => hits + number - (hits % number), period: number }),
};

/** Reads `5`, `==5`, `>=5`, `>5` or `%5`. It is never run as code. */
export function parseHitCondition(text: string | undefined): HitCondition {
  if (!text?.trim()) return { nextAfter: (hits) => hits + 1 };
  const [, operator = "==", digits] = /^\s*(==|>=|>|%)?\s*(\d+)\s*$/.exec(text) ?? [];
  const create = OPERATORS[operator];
  if (create && digits && (Number(digits) > 0 || operator.startsWith(">"))) return create(Number(digits));
  throw new PodbreakError("INVALID_ARGUMENT", `${JSON.stringify(text)} is not a hit condition.`, {
    hint: "Use a number, with an optional ==, >=, > or % in front.",
  });
}
