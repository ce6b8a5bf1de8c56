import { execFile } from "node:child_process";

/** Runs a program to its end and gives its stdout. A failure carries all of its output. */
export function run(
  command: readonly string[],
  { env = {}, input, withStderr = false }: RunOptions = {},
): Promise<string> {
  const [program = "", ...args] = command;
  return new Promise((resolve, reject) => {
    const options = { env: { ...process.env, ...env }, maxBuffer: 256 << 20 };
    const child = execFile(program, args, options, (error, stdout, stderr) => {
      if (error) reject(new Error(`${command.join(" ")} failed (${error.code ?? error.signal}):\n${stdout}${stderr}`));
      else resolve(withStderr ? stdout + stderr : stdout);
    });
    child.stdin?.on("error", () => {}).end(input);
  });
}

interface RunOptions {
  env?: Record<string, string>;
  input?: string | Buffer;
  /** Appends stderr to the result. */
  withStderr?: boolean;
}

export function linesOf(text: string): string[] {
  return text.split("\n").filter(Boolean);
}
