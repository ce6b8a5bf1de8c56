import { PodbreakError } from "../errors.js";

const TESTS: Record<string, (hits: number, number: number) => boolean> = {
  "==": (hits, number) => hits === number,
  ">=": (hits, number) => hits >= number,
  ">": (hits, number) => hits > number,
  "%": (hits, number) => hits % number === 0,
};

/** Reads `5`, `==5`, `>=5`, `>5` or `%5` into a test of the count of hits so far. It is never run as code. */
export function parseHitCondition(text: string | undefined): (hits: number) => boolean {
  if (!text?.trim()) return () => true;
  const [, operator = "==", digits] = /^\s*(==|>=|>|%)?\s*(\d+)\s*$/.exec(text) ?? [];
  const test = TESTS[operator];
  if (test && digits && (Number(digits) > 0 || operator.startsWith(">"))) return (hits) => test(hits, Number(digits));
  throw new PodbreakError("INVALID_ARGUMENT", `${JSON.stringify(text)} is not a hit condition.`, {
    hint: "Use a number, with an optional ==, >=, > or % in front.",
  });
}
