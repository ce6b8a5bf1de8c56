/**
 * Keeps the processes that were started with `--wait-for-client` waiting until the first breakpoints are set, so that
 * those in start-up code are hit.
 */
export class StartLine {
  private waiting: (() => Promise<void>)[] | undefined = [];

  /** Starts now, if the others have. */
  async join(start: () => Promise<void>): Promise<void> {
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
