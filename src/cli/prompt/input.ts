import { fstatSync } from "node:fs";
import { createInterface, type Interface } from "node:readline";
import type { Shell } from "../shell.js";
import { Entries } from "./entries.js";
import { HISTORY_SIZE, loadHistory, saveHistory } from "./history.js";

/** Gives the words that could replace the end of a line, and that end. */
export type Completer = (line: string) => Promise<[string[], string]>;

/** What the user types or a script pipes in. */
export class Input {
  readonly entries = new Entries();
  readonly isTyped = process.stdin.isTTY === true;
  /** Standard input is /dev/null: no command will ever come. */
  readonly isAbsent = !this.isTyped && fstatSync(0).isCharacterDevice();
  hasEnded = false;
  private readonly reader: Interface;
  private isPrompting = false;
  private label = "";

  constructor(
    private readonly shell: Shell,
    complete: Completer,
    onChange: () => void,
  ) {
    const output = process.stdout.isTTY ? process.stdout : process.stderr;
    const completer = (line: string, done: (error: null, result: [string[], string]) => void) => {
      const indents = this.entries.isInTheMiddle && !line.trim();
      if (indents) done(null, [[`${line}    `], line]);
      else void complete(line).then((result) => done(null, result));
    };
    const editing = this.isTyped ? { output, completer, history: loadHistory(), historySize: HISTORY_SIZE } : {};
    this.reader = createInterface({ input: process.stdin, ...editing });
    this.reader.on("history", saveHistory).on("SIGINT", () => {
      if (!this.entries.isInTheMiddle) return shell.interrupt();
      this.entries.discard();
      this.reader.write(null, { ctrl: true, name: "e" });
      this.reader.write(null, { ctrl: true, name: "u" });
      this.reader.write("\n");
      this.entries.ready.pop(); // that empty line must not repeat the last command
      this.prompt(this.label);
    });
    this.reader.on("line", (line) => {
      this.isPrompting = false;
      this.entries.push(line);
      if (this.entries.isInTheMiddle) this.prompt(this.label);
      onChange();
    });
    this.reader.on("close", () => {
      if (this.isPrompting) output.write("\n");
      this.isPrompting = false;
      this.entries.end();
      this.hasEnded = true;
      onChange();
    });
    shell.terminal.around = (write) => {
      if (this.isPrompting && output.isTTY) {
        output.cursorTo(0);
        output.clearLine(0);
      }
      write();
      if (this.isPrompting) this.reader.prompt(true);
    };
  }

  prompt(label: string): void {
    this.label = label;
    if (!this.isTyped || this.hasEnded) return;
    this.shell.terminal.clearProgress();
    this.reader.setPrompt(this.entries.isInTheMiddle ? "       ... " : label);
    this.reader.prompt(true);
    this.isPrompting = true;
  }

  close(): void {
    this.reader.close();
  }
}
