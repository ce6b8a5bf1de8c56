/**
 * Derives the command line's grammar from the operations. That loads every one of them, so the build replaces this
 * module with its result.
 */
import * as z from "zod";
import { ALL_OPERATIONS } from "../../operations/catalogue.js";
import { RUNTIMES } from "../../runtime/runtimes.js";
import type { Operation } from "../../toolkit/operation.js";
import type { Command } from "../command.js";
import { COMMANDS } from "../commands/index.js";
import { COMMANDS as PROMPT_COMMANDS } from "../prompt/commands/index.js";
import type { CommandGrammar, Grammar, OptionGrammar, Reading } from "./shapes.js";
import { LAST_PORT } from "./values.js";

const FORM_WIDTH = 28;

function readingOf({ type, maximum, enum: choices }: z.core.JSONSchema.JSONSchema): Reading | undefined {
  if (choices) return choices.map(String);
  if (type === "integer") return maximum === LAST_PORT ? "port" : "count";
  if (type === "number") return "duration";
  if (type === "array") return "collect";
  return type === "object" ? "variable" : undefined;
}

function optionsOf({ input, command }: Operation): OptionGrammar[] {
  const { properties = {} } = z.toJSONSchema(input, { io: "input" });
  return Object.entries(command?.options ?? {}).flatMap(([name, option]) => {
    const schema = properties[name];
    if (!option || typeof schema !== "object") return [];
    return [{ name, isOwn: false, flags: option[0], help: option[1], reading: readingOf(schema) }];
  });
}

function grammarOf({ operation, line = operation?.command, own = {} }: Omit<Command, "run">): CommandGrammar[] {
  if (!line) return [];
  const { usage, summary, examples } = line;
  const options = [
    ...(operation ? optionsOf(operation) : []),
    ...Object.entries(own).map(([name, [flags, help, reading]]) => ({ name, isOwn: true, flags, help, reading })),
  ];
  return [{ name: usage.replace(/ .*/, ""), usage, summary, examples, operation: operation?.name, options }];
}

const written = await Promise.all(Object.values(COMMANDS).map(async (load) => (await load()).command));
const plain = ALL_OPERATIONS.filter((each) => !written.some(({ operation }) => operation === each));

export const GRAMMAR: Grammar = {
  commands: [...written, ...plain.map((operation) => ({ operation }))].flatMap(grammarOf),
  targets: RUNTIMES.flatMap(({ forms }) =>
    forms.map(({ usage, meaning }) => (meaning ? `${usage.padEnd(FORM_WIDTH)} ${meaning}` : usage)),
  ),
  promptCommands: Object.fromEntries(
    PROMPT_COMMANDS.flatMap(({ names: [name = ""], calls = [] }) => calls.map((each) => [each.name, name])),
  ),
};
