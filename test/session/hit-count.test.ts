import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { parseHitCondition } from "../../src/debugger/hit-condition.js";
import { HitCount } from "../../src/debugger/hit-count.js";

/** What `debugger/hits.py` does. */
class Worker {
  hits = 0;
  unreported = 0;
  until = 0;
  period = 0;

  mustReport(): boolean {
    const isQuiet = ++this.hits <= this.until || (this.period > 0 && (this.hits - this.until - 1) % this.period > 0);
    if (isQuiet) this.unreported = this.hits;
    return !isQuiet;
  }
}

/** Gives the hits that were due, counted over all workers, and how many were reported. */
async function play(condition: string, order: Iterable<number>) {
  const count = new HitCount<Worker>(parseHitCondition(condition), async (worker, until, period) => {
    Object.assign(worker, { until: until ?? Infinity, period });
    return worker.unreported;
  });
  const workers = new Map<number, Worker>();
  const due: number[] = [];
  let [total, reported] = [0, 0];
  for (const index of order) {
    const worker = workers.get(index) ?? new Worker();
    if (!workers.has(index)) await count.join(worker);
    workers.set(index, worker);
    total++;
    if (!worker.mustReport()) continue;
    reported++;
    if (await count.isDue(worker, worker.hits)) due.push(total);
  }
  return { due, reported };
}

describe("a hit condition", () => {
  it.each([
    ["2", [2]],
    ["== 2", [2]],
    [">=3", [3, 4]],
    [">3", [4]],
    ["%2", [2, 4]],
  ])("%s is met by hits %j", (text, hits) => {
    expect([1, 2, 3, 4].filter((hit) => parseHitCondition(text).nextAfter(hit - 1) === hit)).toEqual(hits);
  });

  it.each(["%0", "<3", "2 or exit()", "-1"])("%s is refused", (text) => {
    expect(() => parseHitCondition(text)).toThrow("is not a hit condition");
  });
});

describe("a hit count over several workers", () => {
  const MEANINGS = {
    "==": (hit: number, number: number) => hit === number,
    ">=": (hit: number, number: number) => hit >= number,
    ">": (hit: number, number: number) => hit > number,
    "%": (hit: number, number: number) => hit % number === 0,
  };

  it.each(Object.entries(MEANINGS))("is exact for %s, however the hits fall and whenever workers join", (sign, holds) =>
    fc.assert(
      fc.asyncProperty(
        fc.integer({ min: 1, max: 60 }),
        fc.array(fc.nat(4), { maxLength: 200, size: "max" }),
        fc.integer({ min: 1, max: 5 }),
        async (number, picks, workers) => {
          const { due } = await play(
            `${sign}${number}`,
            picks.map((pick) => pick % workers),
          );
          expect(due).toEqual(picks.map((_, index) => index + 1).filter((hit) => holds(hit, number)));
        },
      ),
    ),
  );

  it.each([
    ["one worker has them all", (hit: number) => (hit < 8 ? hit : 0)],
    ["they are spread evenly", (hit: number) => hit % 8],
  ])("needs few round trips for a million hits when %s", async (_, workerOf) => {
    const { due, reported } = await play(
      "999999",
      Array.from({ length: 1_000_000 }, (_, hit) => workerOf(hit)),
    );
    expect(due).toEqual([999_999]);
    expect(reported).toBeLessThan(100);
  });
});

describe("a worker that ends right after its hit", () => {
  it("has that hit counted, and the next one numbered after it", async () => {
    const count = new HitCount<string>(parseHitCondition("2"), async () => 0);
    const first = count.isDue("brief", 1);
    count.leave("brief");
    expect([await first, await count.isDue("next", undefined), count.total]).toEqual([false, true, 2]);
  });
});
