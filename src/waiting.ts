import { once } from "node:events";

/** The longest delay that `setTimeout` takes. With a longer one it fires at once. */
export const MAX_TIMER_MS = 2 ** 31 - 1;

/** Resolves once the signal has aborted, which it may have done already. */
export async function whenAborted(signal: AbortSignal): Promise<void> {
  if (!signal.aborted) await once(signal, "abort");
}

/** Settles as the promise does, unless the signal aborts first. The work itself is not stopped. */
export function unlessAborted<T>(promise: Promise<T>, signal: AbortSignal): Promise<T> {
  return new Promise((resolve, reject) => {
    const abort = () => reject(signal.reason);
    if (signal.aborted) abort();
    signal.addEventListener("abort", abort, { once: true });
    promise.then(resolve, reject).finally(() => signal.removeEventListener("abort", abort));
  });
}

/**
 * Runs the work with a signal that also aborts after some seconds, with `reason()` as the error. Node 20 can collect
 * an `AbortSignal.timeout` that only `AbortSignal.any` refers to, and then it never fires.
 */
export async function withDeadline<T>(
  seconds: number,
  reason: () => unknown,
  signal: AbortSignal | undefined,
  work: (signal: AbortSignal) => Promise<T>,
): Promise<T> {
  const controller = new AbortController();
  const forward = () => controller.abort(signal?.reason);
  const timer = setTimeout(() => controller.abort(reason()), Math.min(seconds * 1000, MAX_TIMER_MS));
  if (signal?.aborted) forward();
  signal?.addEventListener("abort", forward, { once: true });
  try {
    return await work(controller.signal);
  } finally {
    clearTimeout(timer);
    signal?.removeEventListener("abort", forward);
  }
}

/** Lets callers wait for a condition on some state. The owner of that state calls `changed` after each change. */
export class Changes {
  private readonly waiters = new Set<() => void>();

  changed(): void {
    for (const waiter of [...this.waiters]) waiter();
  }

  /** The first defined result of `look`, or undefined after that many seconds. What `look` throws ends the wait. */
  async until<T>(look: () => T | undefined, seconds: number, signal: AbortSignal): Promise<T | undefined> {
    let waiter = () => {};
    let timer: NodeJS.Timeout | undefined;
    const answer = new Promise<T | undefined>((resolve, reject) => {
      waiter = () => {
        try {
          const found = look();
          if (found !== undefined) resolve(found);
        } catch (error) {
          reject(error);
        }
      };
      if (Number.isFinite(seconds)) timer = setTimeout(resolve, Math.min(seconds * 1000, MAX_TIMER_MS), undefined);
    });
    this.waiters.add(waiter);
    waiter();
    try {
      return await unlessAborted(answer, signal);
    } finally {
      clearTimeout(timer);
      this.waiters.delete(waiter);
    }
  }
}

/** Runs each piece of work once the one before it has settled. */
export class SerialQueue {
  private last: Promise<unknown> = Promise.resolve();

  run<T>(work: () => Promise<T>): Promise<T> {
    const result = this.last.then(work);
    this.last = result.catch(() => {});
    return result;
  }
}

/** Like `Promise.allSettled` over `items.map(work)`, with at most `limit` under way at once. */
export async function settleEach<Item, Result>(
  items: readonly Item[],
  limit: number,
  work: (item: Item) => Promise<Result>,
): Promise<PromiseSettledResult<Result>[]> {
  const results: PromiseSettledResult<Result>[] = [];
  const queue = items.entries();
  const lane = async () => {
    for (const [index, item] of queue) [results[index]] = await Promise.allSettled([work(item)]);
  };
  await Promise.all(Array.from({ length: limit }, lane));
  return results;
}

/** Keeps a failure from counting as unhandled while nothing awaits it yet. */
export function awaitedLater<T>(work: Promise<T>): Promise<T> {
  work.catch(() => {});
  return work;
}
