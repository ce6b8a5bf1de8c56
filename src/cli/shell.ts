import { resolve } from "node:path";
import { inspect } from "node:util";
import type * as z from "zod";
import { PodbreakError, toPodbreakError } from "../errors.js";
import { escapedJson, escapedYaml } from "../escaping.js";
import type { Operation } from "../toolkit/operation.js";
import { failureOf, type Result, type Success } from "../toolkit/result.js";
import { type CallOptions, Toolkit } from "../toolkit/toolkit.js";
import { EXIT } from "./exit.js";
import type { GlobalFlags } from "./grammar/global.js";
import type { CommandGrammar, Grammar } from "./grammar/shapes.js";
import { printable } from "./printable.js";
import { Terminal } from "./terminal.js";
import { terminalWords } from "./vocabulary.js";

export interface ParsedLine {
  grammar: Grammar;
  /** Unset if the line names no command. */
  command?: CommandGrammar;
  flags: GlobalFlags;
}

/** What a command runs in: its flags, the toolkit, the terminal, and the exit status. */
export class Shell {
  readonly terminal = new Terminal();
  readonly toolkit: Toolkit;
  readonly grammar: Grammar;
  readonly flags: GlobalFlags;
  private readonly interruption = new AbortController();
  private status: number = EXIT.ok;

  private constructor({ grammar, command, flags }: ParsedLine) {
    this.grammar = grammar;
    this.flags = flags;
    const {
      source = ".",
      map: mappings,
      kubeconfig,
      context,
      namespace,
      container,
      pythonBin,
      debugpy,
      allowHelper,
      redact,
    } = flags;
    const settings = { kubeconfig, context, namespace, container, pythonBin, debugpy, allowHelper, redact };
    const vocabulary = terminalWords(grammar, command);
    this.toolkit = new Toolkit(
      { source: resolve(source), mappings, patienceS: flags.timeout, ...settings },
      { vocabulary },
    );
  }

  /** However the work ends, every session is detached before this returns. */
  static async run(line: ParsedLine, work: (shell: Shell) => Promise<void>): Promise<number> {
    const shell = new Shell(line);
    // A second signal ends the process at once. The agents then see their streams close, and switch off.
    for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"]) process.once(signal, () => shell.interrupt());
    process.stdout.on("error", () => shell.interruption.abort()); // the reader has left
    try {
      await work(shell);
    } catch (thrown) {
      const error = toPodbreakError(thrown);
      shell.explain(error);
      await shell.show({ ok: false, error: failureOf(error), notes: [] }, () => "");
    }
    await shell.toolkit.close();
    shell.terminal.clearProgress();
    return shell.status;
  }

  get signal(): AbortSignal {
    return this.interruption.signal;
  }

  get isStructured(): boolean {
    return this.flags.output === "json" || this.flags.output === "yaml";
  }

  interrupt(): void {
    this.status = EXIT.interrupted;
    this.interruption.abort();
  }

  /** Makes the exit status say that something failed, and lets the command go on. */
  fail(): void {
    if (this.status === EXIT.ok) this.status = EXIT.failed;
  }

  /** The target that the command names, by its argument or by `-l`. */
  target(argument: string | undefined): string {
    const { selector } = this.flags;
    const [target, extra] = [argument, selector ? `-l ${selector}` : undefined].filter((each) => each !== undefined);
    if (target !== undefined && extra === undefined) return target;
    throw new PodbreakError(
      "INVALID_ARGUMENT",
      extra ? "Both a target and a selector were given." : "No target was given.",
      {
        hint: "Name one, such as compose/api or deploy/api. `podbreak get` lists them.",
      },
    );
  }

  call<Op extends Operation>(
    operation: Op,
    input: z.input<Op["input"]>,
    options: CallOptions = {},
  ): Promise<Result<Op>> {
    return this.toolkit.call(operation, input, {
      signal: this.signal,
      keepsEmpty: true, // `-d ""` is a body, and `--in "$UNSET"` must not come to mean this machine
      timeout: this.flags.timeout,
      onProgress: (text) => this.terminal.progress(printable(text)),
      onLine: (line) => this.terminal.print(printable(line)),
      onFailure: (error) => this.explain(error),
      ...options,
    });
  }

  /** Prints a command's result, and makes a failure the exit status. */
  async show<Op extends Operation>(result: Result<Op>, asText: (result: Success<Op>) => string): Promise<void> {
    if (this.signal.aborted && !result.ok) return;
    if (!result.ok) this.status = result.error.code === "INVALID_ARGUMENT" ? EXIT.usage : EXIT.failed;
    await this.print(result, asText);
  }

  /** Prints a result in the chosen format. One of a `series` takes one line as JSON, and one document as YAML. */
  async print<Op extends Operation>(
    given: Result<Op>,
    asText: (result: Success<Op>) => string,
    series = false,
  ): Promise<void> {
    const { terminal, flags } = this;
    const result = given.ok ? given : this.toolkit.mask(given); // an error that a command threw has not been masked yet
    if (flags.output === "json") return terminal.print(escapedJson(result, series ? 0 : 2));
    if (flags.output === "yaml")
      return terminal.print(`${series ? "---\n" : ""}${await escapedYaml(result)}`.trimEnd());
    const safe = printable(result);
    for (const note of safe.notes) terminal.note(note);
    if (!safe.ok) {
      const { output } = safe.error.details;
      if (typeof output === "string") terminal.print(output.replace(/\n$/, ""));
      return terminal.error(safe.error);
    }
    const text = asText(safe);
    if (text) terminal.print(text);
  }

  /** A masked copy that is safe to print, for what is shown without passing through a call. */
  safe<T>(value: T): T {
    return printable(this.toolkit.mask(value));
  }

  /** With `-v`, prints the error's stack and causes. */
  private explain(error: PodbreakError): void {
    if (!this.flags.verbose) return;
    // Not cut or wrapped: that could separate a secret from the name or prefix by which it is masked.
    const text = inspect(error, { depth: 6, maxStringLength: null, breakLength: Infinity });
    this.terminal.aside(this.safe(text));
  }
}
