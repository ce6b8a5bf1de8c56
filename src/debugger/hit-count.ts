import type { HitCondition } from "./hit-condition.js";

/**
 * Tells a worker to let its hits pass up to its `until`th, or for ever if that is null. With a `period`, it reports only
 * one in so many after that. Resolves to the last hit that it let pass, or to 0 if it does not answer.
 */
export type SkipHits<Worker> = (worker: Worker, until: number | null, period: number) => Promise<number>;

interface Share {
  /** How many hits the worker is known to have had. */
  hits: number;
  /** None of its hits up to this one is due, whatever the other workers do. */
  until: number;
  /** Whether it may be letting hits pass that are not known yet. */
  isOpen: boolean;
  period: number;
}

/**
 * Counts one breakpoint's hits over all workers, with no round trip for most of them.
 *
 * The hits that remain before the next one that is due are shared out. A worker reports only the first hit beyond its
 * share. The other shares are then taken back, which makes the total exact, and what remains is shared out again.
 */
export class HitCount<Worker> {
  private readonly shares = new Map<Worker, Share>();
  private hitsOfFormerWorkers = 0;
  private turn: Promise<unknown> = Promise.resolve();
  private waiting = 0;

  constructor(
    private readonly condition: HitCondition,
    private readonly skipHits: SkipHits<Worker>,
  ) {}

  get total(): number {
    return [...this.shares.values()].reduce((sum, { hits }) => sum + hits, this.hitsOfFormerWorkers);
  }

  /** Call once the worker has the breakpoint. */
  async join(worker: Worker): Promise<void> {
    this.shareOf(worker);
    await this.inTurn(worker, () => this.takeBack(undefined));
  }

  /** Moves the worker's hits to the total, after any of its reports that are still queued. */
  leave(worker: Worker): void {
    this.turn = this.turn.then(() => {
      this.hitsOfFormerWorkers += this.shares.get(worker)?.hits ?? 0;
      this.shares.delete(worker);
    });
  }

  /** For a program that starts again, once its workers have left. */
  reset(): void {
    this.shares.clear();
    this.hitsOfFormerWorkers = 0;
  }

  /** Records that the worker has let its hits pass up to this one. */
  passed(worker: Worker, hit: number): void {
    const share = this.shares.get(worker);
    if (share) share.hits = Math.max(share.hits, hit);
  }

  /** Whether a hit that the worker reported is one to act on. `hit` is its number there, if the worker counts. */
  isDue(worker: Worker, hit: number | undefined): Promise<boolean> {
    const share = this.shareOf(worker);
    return this.inTurn(worker, async () => {
      const own = hit ?? share.hits + 1;
      const mayBeDue = own > share.until;
      if (mayBeDue) await this.takeBack(worker);
      const before = this.total - share.hits + own - 1;
      share.hits = Math.max(share.hits, own);
      return mayBeDue && this.condition.nextAfter(before) === before + 1;
    });
  }

  private shareOf(worker: Worker): Share {
    const share = this.shares.get(worker) ?? { hits: 0, until: 0, isOpen: false, period: 0 };
    this.shares.set(worker, share);
    return share;
  }

  /** Runs the work after all earlier work. When none is waiting, the spare hits are shared out, most to this worker. */
  private inTurn<T>(worker: Worker, work: () => Promise<T>): Promise<T> {
    this.waiting++;
    const done = this.turn.then(work).then(async (result) => {
      if (--this.waiting === 0) await this.shareOut(worker);
      return result;
    });
    this.turn = done;
    return done;
  }

  private async takeBack(except: Worker | undefined): Promise<void> {
    const open = [...this.shares].filter(([worker, { isOpen }]) => isOpen && worker !== except);
    const takeBack = async ([worker, share]: [Worker, Share]) => {
      this.passed(worker, await this.skipHits(worker, 0, 0));
      Object.assign(share, { until: share.hits, isOpen: false, period: 0 });
    };
    await Promise.all(open.map(takeBack));
  }

  private async shareOut(busiest: Worker): Promise<void> {
    if (!this.needsSharing(busiest)) return;
    await this.takeBack(busiest);
    const { total } = this;
    const spare = this.condition.nextAfter(total) - total - 1;
    const others = this.shares.size - 1;
    const each = others === 0 ? 0 : Math.floor(spare / 2 / others);
    const period = others === 0 ? (this.condition.period ?? 0) : 0;
    const give = async ([worker, share]: [Worker, Share]) => {
      const hits = spare === Infinity ? spare : worker === busiest ? spare - each * others : each;
      if (hits === 0 && period <= 1 && !share.period) return;
      Object.assign(share, { until: share.hits + hits, isOpen: true, period });
      await this.skipHits(worker, hits === Infinity ? null : share.until, period);
    };
    await Promise.all([...this.shares].map(give));
  }

  /** False while the worker has some of its share left, or if it is alone and keeps the period itself. */
  private needsSharing(worker: Worker): boolean {
    const share = this.shares.get(worker);
    return share !== undefined && share.until <= share.hits && !(share.period && this.shares.size === 1);
  }
}
