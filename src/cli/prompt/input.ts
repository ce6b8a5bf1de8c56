import { fstatSync } from "node:fs";
import { createInterface, type Interface } from "node:readline";
import type { Shell } from "../shell.js";
import { COMMANDS } from "./commands/index.js";
import { HISTORY_SIZE, loadHistory, saveHistory } from "./history.js";

/** The lines that the user types or a script pipes in. */
export class Input {
  readonly lines: string[] = [];
  readonly isTyped = process.stdin.isTTY === true;
  /** Standard input is /dev/null: no command will ever come. */
  readonly isAbsent = !this.isTyped && fstatSync(0).isCharacterDevice();
  hasEnded = false;
  private readonly reader: Interface;
  private isPrompting = false;

  constructor(
    private readonly shell: Shell,
    onChange: () => void,
  ) {
    const output = process.stdout.isTTY ? process.stdout : process.stderr;
    const completer = (line: string) => [
      COMMANDS.flatMap(({ names: [name] }) => (name?.startsWith(line) ? name : [])),
      line,
    ];
    const editing = this.isTyped ? { output, completer, history: loadHistory(), historySize: HISTORY_SIZE } : {};
    this.reader = createInterface({ input: process.stdin, ...editing });
    this.reader.on("history", saveHistory).on("SIGINT", () => shell.interrupt());
    this.reader.on("line", (line) => {
      this.isPrompting = false;
      this.lines.push(line.trim());
      onChange();
    });
    this.reader.on("close", () => {
      if (this.isPrompting) output.write("\n");
      this.isPrompting = false;
      this.hasEnded = true;
      onChange();
    });
    shell.terminal.around = (write) => {
      if (this.isPrompting && output.isTTY) output.cursorTo(0) && output.clearLine(0);
      write();
      if (this.isPrompting) this.reader.prompt(true);
    };
  }

  prompt(text: string): void {
    if (!this.isTyped || this.hasEnded) return;
    this.shell.terminal.clearProgress();
    this.reader.setPrompt(text);
    this.reader.prompt(true);
    this.isPrompting = true;
  }

  close(): void {
    this.reader.close();
  }
}
