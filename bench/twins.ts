/** Measures a service beside a twin that podbreak never touches. Each answers with the CPU time that it took. */
import type { Service } from "../test/support/services/shape.js";
import { median, ROUNDS } from "./report.js";

const PAIRS = 40 * ROUNDS;
/** Two virtual cores can differ in speed by more than what is being measured, and so can two hash seeds. */
export const ALIKE = { runFlags: ["--cpuset-cpus=0"], env: { PYTHONHASHSEED: "0" } };

/** The median times of both, and the median of the twin's time over the service's. */
export async function compare(
  service: Service,
  twin: Service,
  path: string,
  count = PAIRS,
): Promise<[number, number, number]> {
  const pairs: [number, number][] = [];
  while (pairs.length < count)
    pairs.push([Number((await service.get(path)).body), Number((await twin.get(path)).body)]);
  return [
    median(pairs.map(([ours]) => ours)),
    median(pairs.map(([, theirs]) => theirs)),
    median(pairs.map(([ours, theirs]) => theirs / ours)),
  ];
}
