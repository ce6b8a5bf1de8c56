import { PodbreakError } from "../errors.js";
import type { Trigger } from "../session/breakpoint.js";
import type { Crew, Duty, Member } from "../session/member.js";
import type { Session } from "../session/session.js";
import { type Conduct, type Prepared, Run } from "./run.js";

/** The crew of a session whose program podbreak starts, and can start again. */
export class Launched implements Crew {
  private run: Run | undefined;
  private isStarting = false;
  private isClosed = false;

  constructor(
    /** Finds the site and the program anew for each run, as either may have changed. */
    private readonly prepare: (signal: AbortSignal) => Promise<Prepared>,
    private readonly conduct: Conduct,
    private readonly duty: Duty,
    private readonly session: Session,
  ) {}

  get members(): Member[] {
    return this.run?.members ?? [];
  }

  /** Between two runs it has not exited, so that whoever waits for a stop goes on waiting. */
  get program(): { exitCode: number | undefined } {
    return { exitCode: this.isStarting ? undefined : this.run?.exitCode };
  }

  /** Ends the earlier run, unless the new one is refused first. `triggers` are added before the program runs. */
  async start(triggers: readonly Trigger[], signal: AbortSignal): Promise<Run> {
    if (this.isStarting) {
      throw new PodbreakError("INVALID_ARGUMENT", "The program is being started already.", {
        hint: "Call debugpy_wait_for_stop.",
      });
    }
    this.isStarting = true;
    try {
      const prepared = await this.prepare(signal);
      await this.run?.close();
      this.session.breakpoints.resetHits();
      this.run = new Run(prepared, this.conduct, this.duty, this.session);
      return await this.begin(this.run, triggers, signal);
    } finally {
      this.isStarting = false;
      this.session.stops.changes.changed();
    }
  }

  async close(): Promise<void> {
    this.isClosed = true;
    await this.run?.close();
  }

  private async begin(run: Run, triggers: readonly Trigger[], signal: AbortSignal): Promise<Run> {
    try {
      if (this.isClosed) throw new PodbreakError("NO_SESSION", "The session has ended.", { hint: "Launch again." });
      await run.start(signal);
      for (const trigger of triggers) await this.session.breakpoints.add(trigger);
      run.release();
      return run;
    } catch (error) {
      await run.close();
      throw error;
    }
  }
}
