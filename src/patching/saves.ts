import { type FSWatcher, watch } from "node:fs";
import { dirname } from "node:path";
import { setTimeout as delay } from "node:timers/promises";
import { messageOf, PodbreakError } from "../errors.js";
import { Changes } from "../waiting.js";

/** An editor saves in several steps, and a formatter may follow it. */
const SETTLE_MS = 30;

/** Notices saves of Python files. It watches their folders, since many editors save by replacing the file. */
export class Saves implements Disposable {
  private readonly watchers = new Map<string, FSWatcher>();
  private readonly changes = new Changes();
  private count = 0;
  private taken = 0;

  /** Call again whenever there may be new folders. */
  follow(files: readonly string[]): void {
    for (const folder of new Set(files.map((file) => dirname(file)))) {
      if (this.watchers.has(folder)) continue;
      try {
        const watcher = watch(folder, (_, name) => name?.endsWith(".py") && this.saved());
        this.watchers.set(
          folder,
          watcher.once("error", () => this.watchers.delete(folder)),
        );
      } catch (cause) {
        throw new PodbreakError("LIMIT_EXCEEDED", `${folder} cannot be watched: ${messageOf(cause)}`, {
          hint: "Name the files to patch, or raise fs.inotify.max_user_watches.",
          cause,
        });
      }
    }
  }

  /**
   * True once there has been a save since it last returned, and the writing has stopped. False if the signal aborts.
   */
  async next(signal: AbortSignal): Promise<boolean> {
    try {
      await this.changes.until(() => this.count > this.taken || undefined, Infinity, signal);
      while (this.taken < this.count) {
        this.taken = this.count;
        await delay(SETTLE_MS, undefined, { signal });
      }
      return true;
    } catch (error) {
      if (signal.aborted) return false;
      throw error;
    }
  }

  [Symbol.dispose](): void {
    for (const watcher of this.watchers.values()) watcher.close();
  }

  private saved(): void {
    this.count++;
    this.changes.changed();
  }
}
