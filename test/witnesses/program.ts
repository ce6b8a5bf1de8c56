import { type ChildProcess, spawn } from "node:child_process";
import { once } from "node:events";
import { appendFileSync, closeSync, openSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { Changes } from "../../src/waiting.js";
import { markIn } from "../support/service.js";

export const PROGRAMS = join(import.meta.dirname, "programs");
const PATIENCE_S = 60;

/** A running program of `programs/`, which prints a dot for each turn. */
export class Program implements AsyncDisposable {
  private count = 0;
  private printed = "";
  private loggedFailure = "";
  private status: string | undefined;
  private readonly changes = new Changes();
  readonly exited: Promise<string>;

  private constructor(
    private readonly child: ChildProcess,
    readonly file: string,
    /** Its standard error goes to this file, which a plan can read. */
    private readonly log: string,
  ) {
    child.stdout?.setEncoding("utf8").on("data", (text: string) => {
      const words = text.replace(/^\.+|\.+$/gm, "");
      this.count += text.length - words.length;
      if (this.printed.length < 4000) this.printed += words;
      this.changes.changed();
    });
    this.exited = once(child, "exit").then(([code, signal]) => {
      this.status = `${code ?? signal}`;
      this.changes.changed();
      return this.status;
    });
  }

  static async start(python: string, name: string, ...args: string[]): Promise<Program> {
    const file = join(PROGRAMS, `${name}.py`);
    const log = join(tmpdir(), `podbreak-witness-${crypto.randomUUID()}.log`);
    const stderr = openSync(log, "ax");
    const child = spawn(python, ["-B", "-W", "ignore::SyntaxWarning", file, ...args], {
      cwd: PROGRAMS,
      detached: true,
      stdio: ["pipe", "pipe", stderr],
    });
    closeSync(stderr);
    const program = new Program(child, file, log);
    await program.turns(1);
    return program;
  }

  get pid(): number {
    return this.child.pid as number;
  }

  get target(): string {
    return `pid/${this.pid}`;
  }

  /** All that it has printed besides its dots. */
  get complaints(): string {
    return (this.printed + readFileSync(this.log, "utf8").replace(this.loggedFailure, "")).trim().slice(0, 4000);
  }

  /** Writes to its log what a server would, had the probed line's exception escaped. */
  logFailure(): void {
    const { file, line } = this.place();
    const above = readFileSync(file, "utf8").split("\n", line).join("\n");
    const name = [...above.matchAll(/\bdef (\w+)/g)].at(-1)?.[1];
    this.loggedFailure = `Traceback (most recent call last):\n  File "${file}", line ${line}, in ${name}\nStumble\n`;
    appendFileSync(this.log, this.loggedFailure);
  }

  get residentBytes(): number {
    return Number(/VmRSS:\s*(\d+)/.exec(readFileSync(`/proc/${this.pid}/status`, "utf8"))?.[1]) * 1024;
  }

  place(mark = "probe"): { file: string; line: number } {
    return markIn(this.file, mark);
  }

  /** Waits for that many more turns, and throws if the program exits or hangs. */
  async turns(count: number): Promise<void> {
    const goal = this.count + count;
    await this.changes.until(() => this.count >= goal || this.status, PATIENCE_S, new AbortController().signal);
    if (this.count >= goal) return;
    throw new Error(`${this.file} ${this.status ? `exited with ${this.status}` : "hangs"}:\n${this.complaints}`);
  }

  async [Symbol.asyncDispose](): Promise<void> {
    if (!this.status) process.kill(-this.pid, "SIGKILL");
    await this.exited;
    rmSync(this.log);
  }
}
