import picocolors from "picocolors";
import type { Failure } from "../toolkit/result.js";

function coloursFor(stream: NodeJS.WriteStream) {
  const { NO_COLOR, FORCE_COLOR, TERM } = process.env;
  return picocolors.createColors(
    !NO_COLOR && (FORCE_COLOR ? FORCE_COLOR !== "0" : stream.isTTY === true && TERM !== "dumb"),
  );
}

/** Colours for results. They are plain in a pipe. */
export const colours = coloursFor(process.stdout);
const asideColours = coloursFor(process.stderr);

/** Results go to stdout; progress, notes and errors to stderr. */
export class Terminal {
  /** Wraps each write, so that a prompt can be erased before it and drawn again after it. */
  around: (write: () => void) => void = (write) => write();
  private showsProgress = false;

  print(text: string): void {
    this.write(process.stdout, text);
  }

  aside(text: string): void {
    this.write(process.stderr, text);
  }

  note(text: string): void {
    this.aside(`${asideColours.yellow("note:")} ${text}`);
  }

  error({ code, message, hint }: Failure): void {
    this.aside(
      `${asideColours.red(`error ${code}:`)} ${message}${hint ? `\n${asideColours.dim(`hint: ${hint}`)}` : ""}`,
    );
  }

  /** Shows what is under way. On a terminal, the next output replaces it. */
  progress(text: string): void {
    if (process.stderr.isTTY) {
      this.clearProgress();
      process.stderr.write(asideColours.dim(`${text}...`.slice(0, (process.stderr.columns || 80) - 1)));
      this.showsProgress = true;
    } else {
      this.aside(text);
    }
  }

  clearProgress(): void {
    if (!this.showsProgress) return;
    this.showsProgress = false;
    process.stderr.cursorTo(0);
    process.stderr.clearLine(0);
  }

  private write(stream: NodeJS.WriteStream, text: string): void {
    this.clearProgress();
    this.around(() => stream.write(`${text}\n`));
  }
}
