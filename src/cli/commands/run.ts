import { readFile } from "node:fs/promises";
import { resolve } from "node:path";
import type { Session } from "../../debugger/session.js";
import { messageOf, PodbreakError } from "../../errors.js";
import { launch } from "../../operations/launch.js";
import { defineCommand, type Given } from "../command.js";
import { runPrompt } from "../prompt/loop.js";
import type { Shell } from "../shell.js";
import { breakpointText } from "../text/breakpoint.js";

export const command = defineCommand({ operation: launch, run });

async function run(shell: Shell, { input, words }: Given<typeof launch>): Promise<void> {
  const { module, code, pytest, container } = input;
  const isNamed = [module, code, pytest].some((each) => each !== undefined);
  const [script, ...args] = isNamed ? [undefined, ...words] : words;
  // A local program's paths are relative to the working directory. pytest runs in its own root, unless --cwd is given.
  const isLocal = container === undefined;
  const cwd = isLocal && (input.cwd || !pytest) ? resolve(input.cwd ?? ".") : input.cwd;
  const fromShell = (path?: string) => (path && isLocal && (input.cwd || pytest) ? resolveNode(path) : path);
  // When another program reads the result, that result waits for the first stop or the exit.
  const waits = shell.isStructured && !process.stdin.isTTY;

  const program = {
    ...input,
    script: fromShell(script),
    pytest: fromShell(pytest),
    args: args.flatMap((each) => each ?? []),
    cwd,
    stdin: input.stdin && (await inputFrom(input.stdin)),
    wait_s: waits ? Number.MAX_SAFE_INTEGER : 0,
  };
  const launched = await shell.call(launch, program, { editors: false });
  if (!launched.ok || input.dry_run) {
    return shell.show(launched, ({ command, cwd }) => `cd ${quoted(cwd)} && ${command.map(quoted).join(" ")}`);
  }
  const { session } = shell.toolkit.sessions.require({});
  const placed = launched.breakpoints.filter(({ exception }) => !exception);
  await shell.print(launched, () => placed.map(breakpointText).join("\n"), true);
  const echoing = echo(session, shell);
  await runPrompt(shell, waits ? launched.stop : undefined);
  await echoing;
}

/** Shows the program's output as it comes, until the session ends. Where stdout has results, it all goes to stderr. */
async function echo(session: Session, shell: Shell): Promise<void> {
  const { output } = session;
  let shown = 0;
  const show = () => {
    for (const { stream, text } of output.since(shown)) {
      if (stream !== "stdout" && stream !== "stderr") continue;
      const safe = shell.safe(text);
      if (stream === "stdout" && !shell.isStructured) shell.terminal.print(safe);
      else shell.terminal.aside(safe);
    }
    shown = output.last;
    return undefined;
  };
  // `show` runs on every change to the session, so no line is printed after a later stop or lost from the buffer.
  await session.wait(show, Infinity, shell.signal).catch(() => {});
}

/** Makes the path in a pytest node id, such as `tests/a.py::test_b`, absolute. */
function resolveNode(node: string): string {
  const [path = "", ...selectors] = node.split("::");
  return [resolve(path), ...selectors].join("::");
}

function inputFrom(file: string): Promise<string> {
  return readFile(file, "utf8").catch((error) => {
    throw new PodbreakError("INVALID_ARGUMENT", `The program's input cannot be read: ${messageOf(error)}`, {
      hint: "--stdin takes a file.",
    });
  });
}

function quoted(word: string): string {
  return /^[\w@%+=:,./-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`;
}
