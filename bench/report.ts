import textTable from "text-table";

export const ROUNDS = Number(process.env.BENCH_ROUNDS ?? 5);

export function median(values: readonly number[]): number {
  const sorted = values.toSorted((a, b) => a - b);
  const middle = (sorted.length - 1) / 2;
  return ((sorted[Math.floor(middle)] ?? Number.NaN) + (sorted[Math.ceil(middle)] ?? Number.NaN)) / 2;
}

/** Milliseconds. */
export async function timed(work: () => Promise<unknown>): Promise<number> {
  const start = performance.now();
  await work();
  return performance.now() - start;
}

/** Samples by name. Things that are compared are sampled in turn, so that the machine's mood hits both alike. */
export class Samples {
  private readonly values = new Map<string, number[]>();

  add(name: string, value: number): void {
    this.values.set(name, [...(this.values.get(name) ?? []), value]);
  }

  async time(name: string, work: () => Promise<unknown>): Promise<void> {
    this.add(name, await timed(work));
  }

  median(name: string): number {
    return median(this.values.get(name) ?? []);
  }

  worst(name: string): number {
    return Math.max(...(this.values.get(name) ?? [Number.NaN]));
  }
}

export interface Row {
  measure: string;
  /** The figure with its unit, and what it is compared with. */
  detail: string;
  value: number;
  goal?: { atLeast: number } | { under: number };
}

export const ms = (value: number) => `${value.toFixed(value < 10 ? 2 : 0)} ms`;

export function print(rows: readonly Row[]): void {
  const cells = rows.map(({ measure, detail, value, goal }) => {
    if (!goal) return [measure, detail, value.toFixed(2), "", ""];
    const [wanted, isMet] =
      "under" in goal ? [`< ${goal.under}`, value < goal.under] : [`>= ${goal.atLeast}`, value >= goal.atLeast];
    return [measure, detail, value.toFixed(2), wanted, isMet ? "met" : "MISSED"];
  });
  console.log(`${textTable(cells, { align: ["l", "l", "r"] })}\n`);
}
