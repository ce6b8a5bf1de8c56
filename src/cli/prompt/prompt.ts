import type * as z from "zod";
import type { Stop } from "../../debugger/shapes.js";
import type { Frame } from "../../probes/shapes.js";
import type { Operation } from "../../toolkit/operation.js";
import type { Result, Success } from "../../toolkit/result.js";
import type { Shell } from "../shell.js";
import { placeText, stopText } from "../text/capture.js";
import { highlightExcerpt } from "../text/highlight.js";

/** One of the prompt's commands. */
export interface PromptCommand {
  /** The full name first, then its abbreviations. */
  names: readonly string[];
  usage?: string;
  summary: string;
  /** Hints that mention one of these operations name this command. */
  calls?: readonly Operation[];
  /** A script waits for a stop before it runs this. */
  needsStop?: boolean;
  /** An empty line runs it again. */
  repeats?: boolean;
  run(prompt: Prompt, argument: string): Promise<unknown>;
}

/** Where the user is: the stop and frame that commands refer to. */
export class Prompt {
  stop: Stop | undefined;
  frame: Frame | undefined;
  /** Where a bare `list` goes on. */
  nextListed: number | undefined;
  /** The breakpoints that are removed at their first hit. */
  readonly temporary = new Set<string>();
  hasQuit = false;

  constructor(readonly shell: Shell) {}

  /** Calls an operation and prints its result. A failure is printed, and the prompt goes on. */
  async call<Op extends Operation>(
    operation: Op,
    input: z.input<Op["input"]>,
    asText: (result: Success<Op>) => string = () => "",
  ): Promise<Success<Op> | undefined> {
    const result: Result<Op> = await this.shell.call(operation, input, { timeout: undefined });
    if (!this.shell.signal.aborted) await this.shell.print(result, asText, true);
    return result.ok ? result : undefined;
  }

  say(text: string): void {
    if (this.shell.isStructured) this.shell.terminal.aside(text);
    else this.shell.terminal.print(text);
  }

  moveTo(stop: Stop | null | undefined): void {
    this.stop = stop && !stop.resumed ? stop : undefined;
    this.select(this.stop?.frames[0]);
  }

  select(frame: Frame | undefined): void {
    this.frame = frame;
    this.nextListed = undefined;
  }
}

/** A new stop in full; after a step, only the place, as the rest is a command away. */
export function arrivalText({ stop }: { stop: Stop | null }): string {
  if (!stop) return "";
  return stop.reason === "step"
    ? `${placeText(stop)} in ${stop.function}\n${highlightExcerpt(stop.source)}`
    : stopText(stop);
}
