/**
 * Keeps the processes that were started with `--wait-for-client` waiting until the first breakpoints are set, so that
 * those in start-up code are hit.
 */
export class WaitForClient {
  private waiting: (() => Promise<void>)[] | undefined = [];

  /** Calls `start` at the release, or now if that has happened. */
  async add(start: () => Promise<void>): Promise<void> {
    if (this.waiting) this.waiting.push(start);
    else await start();
  }

  /** One that fails to start has gone, and leaves the session by itself. */
  readonly release = async (): Promise<void> => {
    const { waiting = [] } = this;
    this.waiting = undefined;
    await Promise.allSettled(waiting.map((start) => start()));
  };
}
