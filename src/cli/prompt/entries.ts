import { parseLine } from "./commands/index.js";

/** Strings and comments, which hide brackets. An unclosed triple-quoted string is matched to the end. */
const QUOTED = /"""(?:\\.|.)*?(?:"""|$)|'''(?:\\.|.)*?(?:'''|$)|"(?:\\.|[^"\n])*"?|'(?:\\.|[^'\n])*'?|#[^\n]*/gs;
const CONTINUES_BLOCK = /^(?:\s|(?:else|elif|except|finally)\b)/;

/** Joins lines into entries: a command, or Python that may go on over several lines, as in Python's own prompt. */
export class Entries {
  readonly ready: string[] = [];
  private lines: string[] = [];

  get isInTheMiddle(): boolean {
    return this.lines.length > 0;
  }

  push(line: string): void {
    const [first] = this.lines;
    if (first === undefined) this.begin(line.trim());
    else if (!parseLine(first).command.takesLines) this.continuePython(line);
    else if (line.trim() === "end") this.end();
    else this.lines.push(line.trim());
  }

  private continuePython(line: string): void {
    const before = stateOf(this.lines);
    // A script need not leave an empty line after a block.
    const isAfterBlock = before === "block" && !CONTINUES_BLOCK.test(line) && !this.lines.at(-1)?.startsWith("@");
    if (isAfterBlock || (before !== "string" && !line.trim())) {
      this.end();
      if (line.trim()) this.begin(line.trim());
      return;
    }
    this.lines.push(line);
    if (stateOf(this.lines) === "whole") this.end();
  }

  /** Ends the entry that is being typed, whether or not it is complete. */
  end(): void {
    if (this.isInTheMiddle) this.ready.push(this.lines.splice(0).join("\n"));
  }

  discard(): void {
    this.lines = [];
  }

  private begin(line: string): void {
    const { command } = parseLine(line);
    this.lines = [line];
    const isPython = command.names.length === 0;
    if (isPython ? stateOf(this.lines) === "whole" : !command.takesLines) this.end();
  }
}

function stateOf(lines: readonly string[]): "whole" | "string" | "brackets" | "block" {
  let isInString = false;
  const code = lines.join("\n").replace(QUOTED, (quoted) => {
    const quotes = /^(?:"""|''')/.exec(quoted)?.[0];
    isInString = quotes !== undefined && (quoted.length < 6 || !quoted.endsWith(quotes));
    return quoted.startsWith("#") ? "" : '""';
  });
  if (isInString) return "string";
  const count = (brackets: RegExp) => code.match(brackets)?.length ?? 0;
  if (count(/[([{]/g) > count(/[)\]}]/g) || code.endsWith("\\")) return "brackets";
  const isCompound = /^!?(?:@|(?:async|class|def|for|if|match|try|while|with)\b)/.test(code);
  return isCompound && (code.startsWith("@") || /:[ \t]*$/m.test(code)) ? "block" : "whole";
}
