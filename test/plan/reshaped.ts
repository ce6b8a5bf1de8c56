import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { casesOf, planOf } from "./planning.js";
import { LOSSLESS, LOSSY, type Reshaping } from "./reshapings.js";

type Plan = Awaited<ReturnType<typeof planOf>>;

const cases = [...casesOf("corpus"), ...casesOf("formats")];
const originals = new Map<string, Plan>();

const answerIn = ({ targets: [first], inferred_endpoint }: Plan) => [first?.file, first?.line, inferred_endpoint];
const wholeAnswerIn = ({ targets, inferred_endpoint, failures }: Plan) => [
  targets.map(({ file, line, confidence }) => `${file}:${line} ${confidence}`),
  inferred_endpoint,
  failures.map(({ summary, count }) => `${count} ${summary}`),
];

/** Declares the two properties. Each reshaping is tried in `runs` seeded variants, on one log in every `stride`. */
export function testReshapings({ runs, stride }: { runs: number; stride: number }): void {
  const onLogs = async (reshape: Reshaping, check: (plan: Plan, original: Plan, name: string) => void) => {
    const offset = Object.values({ ...LOSSLESS, ...LOSSY }).indexOf(reshape);
    for (const [seed, { name, root, text }] of cases.entries()) {
      if ((seed + offset) % stride !== 0) continue;
      if (!originals.has(name)) originals.set(name, await planOf(root, text));
      const lines = text.replace(/\n$/, "").split("\n");
      const property = fc.asyncProperty(fc.nat(23), async (variant) => {
        check(await planOf(root, reshape(lines, variant)), originals.get(name), name);
      });
      await fc.assert(property, { seed, numRuns: runs, unbiased: true });
    }
  };

  describe("the plan is the same after", () => {
    it.each(Object.entries(LOSSLESS))("%s", (_, reshape) =>
      onLogs(reshape, (plan, original, name) => expect(wholeAnswerIn(plan), name).toEqual(wholeAnswerIn(original))),
    );
  });

  describe("the answer is the same, or is given at low confidence with the reason, after", () => {
    it.each(Object.entries(LOSSY))("%s", (_, reshape) =>
      onLogs(reshape, (plan, original, name) => {
        const admitsIt =
          (plan.targets[0]?.confidence ?? "low") === "low" &&
          plan.notes.some((note) => note.includes("could not be read"));
        if (!admitsIt) expect(answerIn(plan), name).toEqual(answerIn(original));
        expect(plan.failures.length > 0, name).toBe(original.failures.length > 0);
      }),
    );
  });
}
