import { expect, it } from "vitest";
import { fewSamplesNote, summarise } from "../../src/probes/profile/hottest.js";

const own = { name: "titles", file: "/shop/views.py", line: 7, isOwn: true };
const library = { name: "execute", file: "/venv/lib/python3.12/site-packages/django/db.py", line: 3, isOwn: false };
/** Of 100 looks at each worker: how many found it below `titles`, and how many in the framework alone. */
const profileOf = (...workers: [inTitles: number, elsewhere: number][]) =>
  summarise(
    workers.map(([inTitles, elsewhere], pid) => ({
      instance: "api",
      pid,
      looks: 100,
      stacks: [
        { frames: [library, own], count: inTitles },
        { frames: [library], count: elsewhere },
      ],
    })),
    10,
    false,
    true,
  );

it("a function stands out by its share of one worker, or of the samples once the workers are at all busy", () => {
  expect(profileOf([30, 60], [0, 90]).summary).toContain("titles took 30% of one thread's time");
  expect(profileOf([20, 10], [20, 10]).summary).toContain("titles took 66.7% of the samples");
  expect([profileOf([4, 1], [4, 1]).healthy, profileOf([20, 70]).healthy]).toEqual([true, true]);
});

it("a few chance samples of a short run name no cause, and a busy function in the same run does", () => {
  const isHealthy = (count: number) =>
    summarise([{ instance: "api", pid: 1, looks: 26, stacks: [{ frames: [own], count }] }], 2, false, true).healthy;
  expect([3, 6, 7, 26].map(isHealthy)).toEqual([true, true, false, false]);
});

it("a function's own time includes its libraries, which its line names", () => {
  expect(profileOf([20, 60])).toMatchObject({
    functions: [{ function: "titles", line: 7, self_percent: 25, total_percent: 25 }],
    lines: [{ percent: 25, inside: "django: execute" }],
    elsewhere_percent: 75,
  });
});

it("has too few samples only if a worker was busy and nothing stood out of a small count", () => {
  const cases: [number, number][] = [
    [5, 25],
    [5, 75],
    [2, 3],
    [30, 5],
  ];
  expect(cases.map((worker) => fewSamplesNote(profileOf(worker), []) !== undefined)).toEqual([
    true,
    false,
    false,
    false,
  ]);
});

it("does not call workers healthy on a few samples of a load that they share", () => {
  expect(profileOf([2, 12], [2, 12])).toMatchObject({
    healthy: false,
    summary: expect.stringMatching(/^Too few samples/),
  });
  expect(profileOf([1, 3], [1, 3]).summary).toMatch(/^Healthy: /);
});

it("says that the rate was lowered, and how long to sample instead, even if a function stands out", () => {
  const worker = { instance: "api", pid: 1, looks: 20, rate: 4, stacks: [{ frames: [own], count: 20 }] };
  const profile = summarise([worker], 6, false, true);
  expect(fewSamplesNote(profile, [worker])).toMatch(/fell to 4 a second .* within 3% of a CPU\..* to 60 for more/);
  expect(fewSamplesNote(profile, [{ ...worker, rate: 29 }])).toBeUndefined();
});
