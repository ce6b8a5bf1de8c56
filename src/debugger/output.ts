import { setMaxListeners } from "node:events";
import * as z from "zod";
import type { Instance } from "../runtime/instance.js";
import { MAX_OUTPUT_CHARS } from "../workers/worker-source.js";

export const MAX_OUTPUT_ENTRIES = 2000;

export const OutputEntry = z.object({
  /** Counts up from 1. */
  seq: z.int(),
  /** `log` is an attached container's stdout and stderr together. */
  stream: z.enum(["stdout", "stderr", "log", "logpoint"]),
  /** One line, without its end. */
  text: z.string(),
  instance: z.string(),
  pid: z.int().optional(),
});
export type OutputEntry = z.infer<typeof OutputEntry>;

/** The latest lines that a session's programs and logpoints have written. */
export class Output {
  private entries: OutputEntry[] = [];
  private readonly followed = new Set<string>();
  private readonly following = new AbortController();
  /** The `seq` of the newest entry. */
  last = 0;

  constructor(private readonly onAdded: () => void) {
    setMaxListeners(0, this.following.signal);
  }

  add({ text, ...entry }: Omit<OutputEntry, "seq">): void {
    const kept = text.length > MAX_OUTPUT_CHARS ? `${text.slice(0, MAX_OUTPUT_CHARS)}...` : text;
    if (this.entries.push({ seq: ++this.last, text: kept, ...entry }) > MAX_OUTPUT_ENTRIES) this.entries.shift();
    this.onAdded();
  }

  /** The entries after `seq` that are still kept. */
  since(seq: number): OutputEntry[] {
    return seq >= this.last ? [] : this.entries.slice(seq - this.last);
  }

  /** Adds what the instance logs from now on. A log that cannot be read adds nothing. */
  follow(instance: Instance): void {
    if (this.followed.has(instance.id)) return;
    this.followed.add(instance.id);
    const read = async () => {
      for await (const { text } of instance.logs({ follow: true, tail: 0 }, this.following.signal)) {
        this.add({ stream: "log", text, instance: instance.name });
      }
    };
    const forget = () => this.followed.delete(instance.id);
    read().then(forget, forget);
  }

  stopFollowing(): void {
    this.following.abort();
  }
}
