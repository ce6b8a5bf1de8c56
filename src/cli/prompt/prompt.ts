import type * as z from "zod";
import type { HeldThread } from "../../debugger/held-thread.js";
import type { Session } from "../../debugger/session.js";
import type { Stop } from "../../debugger/shapes.js";
import { PodbreakError } from "../../errors.js";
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
  /**
   * Set if the name is a likely one for a variable. It says when a line that starts with it, such as `log + 1`, is
   * Python.
   */
  isPythonWhen?: "before an operator" | "alone or before an operator";
  /** The lines that follow it, up to `end`, are part of its argument. */
  takesLines?: boolean;
  /** An empty line runs it again. */
  repeats?: boolean;
  run(prompt: Prompt, argument: string): Promise<unknown>;
}

export function misuse(message: string, hint = "`help` lists the commands."): PodbreakError {
  return new PodbreakError("INVALID_ARGUMENT", message, { hint });
}

/** Where the user is: the stop and frame that commands refer to. */
export class Prompt {
  stop: Stop | undefined;
  frame: Frame | undefined;
  /** The line around which the next bare `list` shows source. */
  nextListed: number | undefined;
  /** The breakpoints that are removed at their first hit. */
  readonly temporary = new Set<string>();
  /** The expressions that are shown at each stop, with what each gave last. */
  readonly displays = new Map<string, string | undefined>();
  readonly aliases = new Map<string, string>();
  /** The lines to run at each stop of a breakpoint, by its id. */
  readonly onStop = new Map<string, string[]>();
  /** Lines to run before any more input. */
  readonly queued: string[] = [];
  /** Whether `where`, `up`, `down` and steps include libraries. */
  showsLibraries: boolean;
  hasQuit = false;

  constructor(
    readonly shell: Shell,
    readonly session: Session,
    private readonly isScript: boolean,
  ) {
    this.showsLibraries = session.options.stepsIntoLibraries === true || session.options.justMyCode === false;
  }

  get held(): HeldThread {
    return this.session.stops.require(this.stop?.thread_id);
  }

  /** Calls an operation and prints its result. A failure is printed, and the prompt goes on. */
  async call<Op extends Operation>(
    operation: Op,
    input: z.input<Op["input"]>,
    asText: (result: Success<Op>) => string = () => "",
  ): Promise<Success<Op> | undefined> {
    const result: Result<Op> = await this.shell.call(operation, input, { timeout: undefined });
    await this.show(result, asText);
    return result.ok ? result : undefined;
  }

  /** A failure in a script becomes its exit status. A person at the terminal has seen it. */
  async show<Op extends Operation>(result: Result<Op>, asText: (result: Success<Op>) => string): Promise<void> {
    if (this.shell.signal.aborted) return;
    if (!result.ok && this.isScript) this.shell.fail();
    await this.shell.print(result, asText, true);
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

/** A new stop is shown in full. After a step, only the place and its source are. */
export function arrivalText({ stop }: { stop: Stop | null }): string {
  if (!stop) return "";
  const ending = stop.returned === undefined ? stop.unwound : `Returned ${stop.returned}`;
  const before = ending === undefined ? "" : `${ending}\n`;
  return stop.reason === "step"
    ? `${before}${placeText(stop)} in ${stop.function}\n${highlightExcerpt(stop.source)}`
    : before + stopText(stop);
}
