import { type ChildProcessWithoutNullStreams, spawn } from "node:child_process";
import { once } from "node:events";
import { REPOSITORY } from "./lab.js";
import type { Service } from "./service.js";

/** The path of this run's build of the executable; see `build.ts`. */
export async function executable(): Promise<string> {
  return process.env.PODBREAK_TEST_EXECUTABLE as string;
}

export interface RunOptions {
  cwd?: string;
  env?: Record<string, string | undefined>;
}

/** A podbreak process. */
export class Running implements AsyncDisposable {
  stdout = "";
  stderr = "";
  /** Its exit status, or the signal that killed it. */
  readonly exited: Promise<number | string>;
  private hasExited = false;
  private read = { stdout: 0, stderr: 0 };
  private wake = () => {};

  constructor(readonly child: ChildProcessWithoutNullStreams) {
    for (const name of ["stdout", "stderr"] as const) {
      child[name].setEncoding("utf8").on("data", (text) => {
        this[name] += text;
        this.wake();
      });
    }
    child.stdin.on("error", () => {});
    this.exited = once(child, "close").then(([status, signal]) => {
      this.hasExited = true;
      this.wake();
      return status ?? signal;
    });
  }

  /** Waits for more output that matches, and gives it up to the end of the match. */
  async until(pattern: RegExp, stream: "stdout" | "stderr" = "stdout"): Promise<string> {
    for (;;) {
      const unread = this[stream].slice(this.read[stream]);
      const match = pattern.exec(unread);
      if (match) {
        this.read[stream] += match.index + match[0].length;
        return unread.slice(0, match.index + match[0].length);
      }
      if (this.hasExited) throw new Error(`podbreak exited without printing ${pattern}:\n${this.stdout}${this.stderr}`);
      await new Promise<void>((resolve) => {
        this.wake = resolve;
      });
    }
  }

  type(line: string): void {
    this.child.stdin.write(`${line}\n`);
  }

  async [Symbol.asyncDispose](): Promise<void> {
    this.child.kill("SIGKILL");
    await this.exited;
  }
}

export async function start(args: string[], { cwd = REPOSITORY, env = {} }: RunOptions = {}): Promise<Running> {
  return new Running(
    spawn(process.execPath, [await executable(), ...args], { cwd, env: { ...process.env, NO_COLOR: "1", ...env } }),
  );
}

/** Runs podbreak to its end. */
export async function podbreak(args: string[], options: RunOptions & { input?: string | Buffer } = {}) {
  const running = await start(args, options);
  running.child.stdin.end(options.input);
  return { status: await running.exited, stdout: running.stdout, stderr: running.stderr };
}

/** Runs podbreak with `-o json`, and gives the result with the exit `status` added. */
export async function podbreakJson(args: string[], options: RunOptions & { input?: string | Buffer } = {}) {
  const { status, stdout, stderr } = await podbreak([...args, "-o", "json"], options);
  if (!stdout) throw new Error(`podbreak printed no result (${status}):\n${stderr}`);
  return { ...JSON.parse(stdout), status };
}

/** The arguments that name a service and its checkout. */
export const about = (service: Service) => [service.target, "--source", service.source, ...service.flags];
