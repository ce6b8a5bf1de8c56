import { readFile } from "node:fs/promises";
import { resolve } from "node:path";
import { messageOf, PodbreakError } from "../../errors.js";
import { launchFromTerminal } from "../../operations/launch.js";
import type { Session } from "../../session/session.js";
import type { Runner } from "../flags.js";
import { printable } from "../printable.js";
import { breakpointText } from "../prompt/commands/breakpoints.js";
import { converse } from "../prompt/converse.js";
import type { Shell } from "../shell.js";

export const run: Runner = async (shell, words) => {
  const { flags } = shell;
  const { module, code, pytest, in: container, copy } = flags;
  const isNamed = [module, code, pytest].some((each) => each !== undefined);
  const [script, ...args] = isNamed ? [undefined, ...words] : words;
  // On this machine, paths are the shell's. pytest is run from its root, unless told otherwise.
  const isLocal = container === undefined;
  const cwd = isLocal && (flags.cwd || !pytest) ? resolve(flags.cwd ?? ".") : flags.cwd;
  const fromShell = (path?: string) => (path && isLocal && (flags.cwd || pytest) ? resolveNode(path) : path);
  // A program that reads the result gets the first stop or the exit in it.
  const waits = shell.isStructured && !process.stdin.isTTY;

  const launched = await shell.call(launchFromTerminal, {
    script: fromShell(script),
    pytest: fromShell(pytest),
    ...{ module, code, args: args.flatMap((each) => each ?? []), cwd, container, copy, env: flags.env },
    stdin: flags.stdin && (await inputFrom(flags.stdin)),
    breakpoints: flags.break,
    stop_on_entry: flags.stopOnEntry,
    break_on_exceptions: flags.breakOnExceptions,
    just_my_code: flags.justMyCode,
    configure_subprocess: flags.children,
    max_pause_s: flags.maxPause,
    dry_run: flags.dryRun,
    wait_s: waits ? Number.MAX_SAFE_INTEGER : 0,
  });
  if (!launched.ok || flags.dryRun) {
    return shell.show(launched, ({ command, cwd }) => `cd ${quoted(cwd)} && ${command.map(quoted).join(" ")}`);
  }
  const { session } = shell.toolkit.sessions.require({});
  const placed = launched.breakpoints.filter(({ exception }) => !exception);
  await shell.print(launched, () => placed.map(breakpointText).join("\n"), true);
  const echoing = echo(session, shell);
  await converse(shell, waits ? launched.stop : undefined);
  await echoing;
};

/** Shows the program's output as it comes, until the session ends. Where stdout has results, it all goes to stderr. */
async function echo(session: Session, shell: Shell): Promise<void> {
  const { output } = session;
  let shown = 0;
  const show = () => {
    for (const { stream, text } of output.since(shown)) {
      if (stream !== "stdout" && stream !== "stderr") continue;
      const safe = printable(shell.toolkit.mask(text));
      if (stream === "stdout" && !shell.isStructured) shell.terminal.print(safe);
      else shell.terminal.aside(safe);
    }
    shown = output.last;
    return undefined;
  };
  // Within the wait's own look, so that no line is overtaken by a stop or dropped from the buffer.
  await session.wait(show, Infinity, shell.signal).catch(() => {});
}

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
