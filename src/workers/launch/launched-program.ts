import { PodbreakError } from "../../errors.js";
import { mention } from "../../hints.js";
import type { Debuggee } from "../debuggee.js";
import type { WorkerObserver, WorkerSource } from "../worker-source.js";
import { type PreparedProgram, Run, type RunOptions } from "./run.js";

/** What the caller does at two moments of a launch. */
export interface LaunchHooks {
  /** The earlier run has ended, and the new one has yet to start. */
  beforeStart(): void;
  /** The first process is attached, and has run none of the program. */
  beforeRelease(): Promise<void>;
}

/** The processes of a program that podbreak starts, and can start again. */
export class LaunchedProgram implements WorkerSource {
  private observer: WorkerObserver | undefined;
  private run: Run | undefined;
  private isLaunching = false;

  constructor(
    /** Finds the site and the program anew for each run, as either may have changed. */
    private readonly prepare: (signal: AbortSignal) => Promise<PreparedProgram>,
    private readonly options: RunOptions,
  ) {}

  get debuggees(): Debuggee[] {
    return this.run?.debuggees ?? [];
  }

  /** Between two runs it has not exited, so that whoever waits for a stop goes on waiting. */
  get program(): { exitCode: number | undefined } {
    return { exitCode: this.isLaunching ? undefined : this.run?.exitCode };
  }

  /** There is no process until `launch`. */
  async start(observer: WorkerObserver): Promise<void> {
    this.observer = observer;
  }

  /** Ends the earlier run and starts a new one. If the new one is refused, the earlier one goes on. */
  async launch(hooks: LaunchHooks, signal: AbortSignal): Promise<Run> {
    const { observer } = this;
    if (!observer) throw sessionEnded();
    if (this.isLaunching) {
      throw new PodbreakError("INVALID_ARGUMENT", "The program is being started already.", {
        hint: `Use ${mention.operation("wait_for_stop")}.`,
      });
    }
    this.isLaunching = true;
    try {
      const prepared = await this.prepare(signal);
      await this.run?.close();
      hooks.beforeStart();
      this.run = new Run(prepared, this.options, observer);
      return await this.startRun(this.run, hooks, signal);
    } finally {
      this.isLaunching = false;
      observer.onProgramChange?.();
    }
  }

  async close(): Promise<void> {
    this.observer = undefined;
    await this.run?.close();
  }

  private async startRun(run: Run, hooks: LaunchHooks, signal: AbortSignal): Promise<Run> {
    try {
      if (!this.observer) throw sessionEnded();
      await run.start(signal);
      await hooks.beforeRelease();
      run.release();
      return run;
    } catch (error) {
      await run.close();
      throw error;
    }
  }
}

function sessionEnded(): PodbreakError {
  return new PodbreakError("NO_SESSION", "The session has ended.", { hint: "Launch again." });
}
