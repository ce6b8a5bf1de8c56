import { createInterface } from "node:readline";
import { PodbreakError, toPodbreakError } from "../../errors.js";
import { Replay } from "../../recording/replay.js";
import { failureOf } from "../../toolkit/result.js";
import { printable } from "../printable.js";
import type { Shell } from "../shell.js";
import { printValue, REPLAY_COMMANDS } from "./commands.js";
import { Cursor } from "./cursor.js";

/** Steps through a recording, by typed or piped commands. */
export async function runReplayPrompt(shell: Shell, { file }: Replay): Promise<void> {
  const cursor = new Cursor(new Replay(printable(file)));
  const { terminal } = shell;
  const isTyped = process.stdin.isTTY === true;
  const editing = {
    output: process.stdout,
    prompt: "(recording) ",
    completer: (line: string) => complete(cursor, line),
  };
  const reader = createInterface({ input: process.stdin, signal: shell.signal, ...(isTyped && editing) });
  terminal.print(`\n${cursor.go(1)}`);
  if (isTyped) terminal.aside("`next` and `back` move through it. `help` lists the commands.");
  if (isTyped) reader.prompt();
  let repeated = "";
  for await (const typed of reader) {
    const line = typed.trim() || (isTyped ? repeated : "");
    if (["q", "quit", "exit"].includes(line)) break;
    const [word = "", argument = ""] = line.split(/\s+(.*)/s);
    const command = REPLAY_COMMANDS.find(({ names }) => names.includes(word));
    repeated = command?.repeats ? line : "";
    try {
      if (command && !argument && /^[A-Z]/.test(command.usage ?? ""))
        throw new PodbreakError("INVALID_ARGUMENT", `\`${word}\` needs an argument.`, {
          hint: `${word} ${command.usage}`,
        });
      if (line) terminal.print(command ? command.run(cursor, argument) : printValue(cursor, line));
    } catch (error) {
      terminal.error(failureOf(toPodbreakError(error)));
      if (!isTyped) shell.fail();
    }
    if (isTyped) reader.prompt();
  }
  reader.close();
}

function complete({ replay, frame }: Cursor, line: string): [string[], string] {
  const word = line.replace(/^.*\s/s, "");
  const commands = word === line ? REPLAY_COMMANDS.flatMap(({ names }) => names.slice(0, 1)) : [];
  const names = [...commands, ...replay.variables(frame.step).map(({ name }) => name)];
  return [names.filter((name) => name.startsWith(word)), word];
}
